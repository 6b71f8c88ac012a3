package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/charset"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// maxDiffSize is the largest file whose changes are spelt out.
const maxDiffSize = 4 << 20

const hiddenDiff = "<show_changes=False>"

// writeArgs is the arguments that file.managed and file.serialize share.
type writeArgs struct {
	fsops.Owner
	Mode        fsops.Mode `arg:"mode"`
	MakeDirs    bool       `arg:"makedirs"`
	DirMode     fsops.Mode `arg:"dir_mode"`
	Backup      string     `arg:"backup" default:""`
	ShowChanges bool       `arg:"show_changes" default:"true"`
	Create      bool       `arg:"create" default:"true"`
	Encoding    string     `arg:"encoding"`
	OnBadText   string     `arg:"encoding_errors" default:"strict"`
	FollowLinks bool       `arg:"follow_symlinks" default:"true"`
	CheckCmd    []string   `arg:"check_cmd"`
	TempDir     string     `arg:"tmp_dir" default:""`
	TempSuffix  string     `arg:"tmp_ext" default:""`
}

// wanted is the file that should exist.
type wanted struct {
	writeArgs
	path string
	// The content is text, or else that of the file local. With neither it is left alone.
	text  *string
	local string
	// source is where the content came from. It changes only how a new file's mode is reported.
	source string
}

func (w wanted) content() fsops.Content {
	switch {
	case w.text != nil:
		return fsops.Bytes([]byte(*w.text))
	case w.local != "":
		return fsops.File(w.local)
	}
	return fsops.Bytes(nil)
}

func (w wanted) hasContent() bool { return w.text != nil || w.local != "" }

func (w *wanted) setText(text string) error {
	encoded, err := charset.Encode(text, w.Encoding, w.OnBadText)
	w.text = &encoded
	return err
}

// ensure has file.manage_file make the file as wanted, or in a test run says what that would change.
func (w wanted) ensure(ctx context.Context, call *state.Call) (state.Result, error) {
	if call.Test {
		return w.apply(call.Env, true)
	}
	if len(w.CheckCmd) > 0 {
		forecast, err := w.apply(call.Env, true)
		if err != nil {
			return state.Result{}, err
		}
		if forecast.Changes.Has("diff") || forecast.Changes.Has("newfile") {
			if refusal, refused := w.runCheck(ctx, call); refused {
				return refusal, nil
			}
		}
	}
	args := function.Positional(w.path, w.local, nil, w.source, value.NewMap(), w.User, w.Group, modeOrNone(w.Mode), nil, call.FileEnv, w.Backup)
	args.Keywords = value.NewMap("makedirs", w.MakeDirs, "show_changes", w.ShowChanges, "dir_mode", modeOrNone(w.DirMode), "follow_symlinks", w.FollowLinks)
	if w.text != nil && utf8.ValidString(*w.text) {
		args.Keywords.Set("contents", *w.text)
	} else if w.text != nil {
		args.Keywords.Set("contents", []byte(*w.text))
	}
	return statecall.Relay(ctx, call, "file.manage_file", args)
}

// apply makes the file as wanted, or with test says what that would change.
func (w wanted) apply(env *execution.Env, test bool) (state.Result, error) {
	place := w.path
	current, err := fsops.Stat(place, false)
	if current.Link && w.FollowLinks {
		place = fsops.Resolve(place)
		current, err = fsops.Stat(place, false)
	}
	if err != nil {
		if test {
			return w.pending(value.NewMap("newfile", w.path)), nil
		}
		return w.create(place)
	}
	diff, err := w.diff(env, place, current)
	if err != nil {
		return state.Result{}, fmt.Errorf("Unable to manage file: %w", err)
	}
	result := state.Done("File %s updated", w.path)
	if diff != "" {
		result, current.Link = result.With("diff", diff), false
	}
	result = result.WithAll(w.With(w.Mode).Diff(current))
	switch {
	case test && result.Changed():
		return w.pending(result.Changes), nil
	case test:
		return state.Done("The file %s is in the correct state", w.path), nil
	case !result.Changed():
		return state.Done("File %s is in the correct state", w.path), nil
	case diff == "":
		_, err = w.With(w.Mode).Apply(place, false)
	default:
		err = w.replace(env, place)
	}
	if err != nil {
		return state.Result{}, fmt.Errorf("Failed to commit change: %w", err)
	}
	return result, nil
}

func (w wanted) pending(changes *value.Map) state.Result {
	return state.Pending("The file %s is set to be changed\nNote: No changes made, actual changes may\n"+
		"be different due to other states.", w.path).WithAll(changes)
}

// diff describes how the content would change, or is empty if it would not.
func (w wanted) diff(env *execution.Env, place string, current fsops.Meta) (string, error) {
	if !w.hasContent() {
		return "", nil
	}
	if current.Link {
		diff, _ := w.diff(env, place, fsops.Meta{}) // from its target, if it has one
		return cmp.Or(diff, "Replace symbolic link with regular file"), nil
	}
	if !fsops.IsFile(place) {
		return "", fmt.Errorf("%s is not a regular file", place)
	}
	if same, err := fsops.Holds(place, w.content()); same || err != nil {
		return "", err
	}
	if env.Settings().ObfuscateTemplates {
		return "<Obfuscated Template>", nil
	}
	if !w.ShowChanges {
		return hiddenDiff, nil
	}
	before, err := readHead(fsops.File(place))
	if err != nil {
		return "", err
	}
	after, err := readHead(w.content())
	if max(len(before), len(after)) > maxDiffSize {
		if !textedit.IsText(before) && !textedit.IsText(after) {
			return "Replace binary file", err
		}
		return fmt.Sprintf("Replace file of more than %d MiB", maxDiffSize>>20), err
	}
	return textedit.Describe(before, after), err
}

func readHead(content fsops.Content) (string, error) {
	reader, err := content()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	head, err := io.ReadAll(io.LimitReader(reader, maxDiffSize+1))
	return string(head), err
}

func (w wanted) replace(env *execution.Env, place string) error {
	backup := w.Backup
	if backup == "" {
		backup = env.Settings().BackupMode
	}
	if (backup == "minion" || backup == "both") && fsops.IsFile(place) {
		if err := fsops.Backup(place, env.Config().CacheDir); err != nil {
			return err
		}
	}
	return fsops.Replace(place, w.content(), w.With(w.Mode))
}

func (w wanted) create(place string) (state.Result, error) {
	result := state.Done("File %s updated", w.path).With("diff", "New file")
	if !w.hasContent() {
		result = state.Done("Empty file").With("new", "file "+w.path+" created")
	}
	if dir := filepath.Dir(place); !fsops.IsDir(dir) {
		if !w.MakeDirs {
			return state.Failed("Parent directory not present"), nil
		}
		if w.DirMode == "" {
			w.DirMode = w.Mode.Searchable()
		}
		if err := fsops.MakeDirs(dir, w.With(w.DirMode)); err != nil {
			return state.Result{}, fmt.Errorf("Unable to manage file: %w", err)
		}
	}
	if err := fsops.Replace(place, w.content(), w.With(w.Mode)); err != nil {
		return state.Result{}, fmt.Errorf("Unable to manage file: %w", err)
	}
	// Salt reports a new file's permissions as changes from those of a private temporary file.
	if w.source != "" && w.Mode == "" {
		made, err := fsops.Stat(place, false)
		if err != nil {
			return result, err
		}
		w.Mode = made.Mode
	}
	return result.WithAll(w.With(w.Mode).Diff(fsops.Fresh(place, "0600"))), nil
}

// runCheck gives check_cmd the new content in a temporary file, before anything changes.
func (w wanted) runCheck(ctx context.Context, call *state.Call) (refusal state.Result, refused bool) {
	refusal = state.Result{Outcome: state.Failure, SkipWatch: true}
	temp, err := os.CreateTemp(w.TempDir, "saltgo-check-*"+w.TempSuffix)
	if err == nil {
		defer os.Remove(temp.Name())
		err = errors.Join(temp.Close(), fsops.Replace(temp.Name(), w.content(), w.With(w.Mode)))
	}
	for _, command := range w.CheckCmd {
		var answer any
		if err == nil {
			answer, err = call.Call(ctx, "cmd.run_all", function.Positional(command+" "+temp.Name()).With("python_shell", true))
		}
		if err != nil {
			refusal.Comment = "Unable to check_cmd file: " + err.Error()
			return refusal, true
		}
		if ran, _ := answer.(*value.Map); ran.At("retcode") != int64(0) {
			refusal.Comment = "check_cmd execution failed"
			for _, stream := range []string{"stdout", "stderr"} {
				if text := pyval.Str(ran.At(stream)); text != "" {
					refusal.Comment += "\n" + text
				}
			}
			return refusal, true
		}
	}
	return refusal, false
}
