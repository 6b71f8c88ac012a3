package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// States returns the archive.* states.
func States() []*state.Func {
	return []*state.Func{state.New("archive.extracted", "Keep a tar or zip archive unpacked in a directory.", extracted)}
}

type arguments struct {
	state.Named
	Source any `arg:"source,required"`
	filesource.Options
	fsops.Owner
	Format          string `arg:"archive_format"`
	TarOptions      string `arg:"options"`
	HashUpdate      bool   `arg:"source_hash_update"`
	SkipListVerify  bool   `arg:"skip_files_list_verify"`
	Force           bool   `arg:"force"`
	Overwrite       bool   `arg:"overwrite"`
	Clean           bool   `arg:"clean"`
	CleanParent     bool   `arg:"clean_parent"`
	IfMissing       string `arg:"if_missing"`
	TrimOutput      any    `arg:"trim_output" default:"false"`
	ExtractPerms    bool   `arg:"extract_perms" default:"true"`
	EnforceToplevel bool   `arg:"enforce_toplevel" default:"true"`
	OwnershipOn     string `arg:"enforce_ownership_on"`
	KeepSource      bool   `arg:"keep_source" default:"true"`
	state.Extra
}

func extracted(ctx context.Context, call *state.Call, a arguments) (state.Result, error) {
	if err := cmp.Or(a.check(), call.Refuse("password", "list_options", "signature", "source_hash_sig")); err != nil {
		return state.Result{}, err
	}
	if a.IfMissing != "" && fsops.Exists(a.IfMissing) {
		return state.Done("Path %s exists", a.IfMissing), nil
	}
	if err := a.Check(); err != nil && !call.Test {
		return state.Result{}, err
	}
	u := unpacking{arguments: a, call: call, destination: strings.TrimRight(a.Name, "/") + "/"}
	var err error
	if u.source, err = filesource.Choose(ctx, call.Files(), call.FileEnv, a.Source, a.Options); err != nil {
		return state.Result{}, err
	}
	u.archive.Format = strings.ToLower(cmp.Or(a.Format, GuessFormat(u.source.URL)))
	if u.archive.Format == "" {
		return state.Failed("Could not guess archive_format from the value of the 'source' argument. Please set this " +
			"archive_format to one of the following: tar, zip"), nil
	}
	if err := u.readOptions(); err != nil {
		return state.Result{}, err
	}
	if u.expected, err = u.source.Expected(ctx, ""); err != nil {
		return state.Result{}, err
	}
	if a.SkipListVerify && u.expected.Sum != "" && u.expected.Sum == u.lastExtracted() {
		return state.Done("Archive %s existing source sum is the same as the expected one and skip_files_list_verify "+
			"argument was set to True. Extraction is not needed", u.source), nil
	}
	if call.Test && (u.source.Served() || u.source.Remote()) {
		return state.Pending("Archive %s would be cached (if necessary) and checked to discover if extraction is needed", u.source), nil
	}
	if !a.KeepSource {
		defer u.source.Forget()
	}
	if u.archive.Path, err = u.source.Fetch(ctx, ""); err != nil {
		return state.Result{}, err
	}
	if u.members, err = u.archive.Members(ctx); err != nil {
		return state.Failed("Failed to list contents of %s: %v", u.source, err), nil
	}
	return u.ensure(ctx)
}

func (a arguments) check() error {
	switch {
	case !filepath.IsAbs(a.Name):
		return fmt.Errorf("%s is not an absolute path", a.Name)
	case fsops.IsFile(filepath.Clean(a.Name)):
		return fmt.Errorf("%s exists and is not a directory", filepath.Clean(a.Name))
	case a.IfMissing != "" && !filepath.IsAbs(a.IfMissing):
		return errors.New("Value for 'if_missing' is not an absolute path")
	case a.OwnershipOn != "" && !fsops.Within(a.OwnershipOn, a.Name):
		return fmt.Errorf("Value for 'enforce_ownership_on' must be within %s", a.Name)
	case a.Clean && a.CleanParent:
		return errors.New("Only one of 'clean' and 'clean_parent' can be set to True")
	case a.SkipListVerify && a.SkipVerify:
		return errors.New(`Only one of "skip_files_list_verify" and "skip_verify" can be set to True`)
	}
	return nil
}

// readOptions takes those of tar's options that we can honour. The compression is recognised without them.
func (u *unpacking) readOptions() (err error) {
	u.how.IgnoreModes = u.archive.Format == "zip" && !u.ExtractPerms
	given, err := subprocess.SplitWords(u.TarOptions)
	var words []string
	for _, word := range given {
		words = append(words, strings.SplitN(word, "=", 2)...)
	}
	for i := 0; i < len(words) && err == nil; i++ {
		switch word := words[i]; {
		case (word == "--strip-components" || word == "--strip") && i+1 < len(words):
			i++
			if u.archive.Strip, err = strconv.Atoi(strings.Trim(words[i], `"'`)); err != nil || u.archive.Strip < 0 {
				err = fmt.Errorf("%s needs a count, not %s", word, words[i])
			}
		case word == "--exclude" && i+1 < len(words) && u.archive.Format == "tar":
			i++
			u.archive.Exclude = append(u.archive.Exclude, words[i])
		case word == "--no-same-owner":
			u.how.IgnoreOwners = true
		case strings.Trim(word, "-xvfzjJap") == "", strings.Contains(" --gzip --bzip2 --xz --zstd --verbose ", " "+word+" "):
		default:
			err = function.ArgumentNotAvailable("options: " + word)
		}
	}
	return err
}
