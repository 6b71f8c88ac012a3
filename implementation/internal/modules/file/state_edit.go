package file

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

const nothingToEdit = "No changes needed to be made"

type editStateArgs struct {
	Backup      fsops.BackupSuffix `arg:"backup" default:".bak"`
	ShowChanges bool               `arg:"show_changes" default:"true"`
}

// over adds these arguments to those of file.replace or file.blockreplace.
func (a editStateArgs) over(call *state.Call, args function.Args) function.Args {
	return args.With("backup", string(a.Backup)).With("show_changes", a.ShowChanges).With("dry_run", call.Test)
}

// editWith calls a function that answers with a diff, or with whether there is one. forecast is the comment of a test run.
func editWith(ctx context.Context, call *state.Call, name string, args function.Args, forecast string) (state.Result, error) {
	diff, err := statecall.Ask[any](ctx, call, name, args)
	if diff == nil {
		return state.Done(nothingToEdit), err
	}
	result := state.Done("Changes were made")
	if call.Test {
		result = state.Pending("%s", forecast)
	}
	return result.With("diff", diff), nil
}

type replaceArgs struct {
	target
	textedit.Replacement
	editStateArgs
	IgnoreIfMissing bool `arg:"ignore_if_missing"`
}

func replaceState(ctx context.Context, call *state.Call, a replaceArgs) (state.Result, error) {
	path, err := a.existing()
	if err != nil && path != "" && a.IgnoreIfMissing {
		return state.Done(nothingToEdit), nil
	} else if err != nil {
		return state.Result{}, err
	}
	return editWith(ctx, call, "file.replace", a.over(call, function.KeywordsOf(a.Replacement)).After(path), "Changes would have been made")
}

type blockArgs struct {
	target
	textedit.Block
	textSources
	editStateArgs
	AppendNewline *bool `arg:"append_newline"`
}

func blockReplaceState(ctx context.Context, call *state.Call, a blockArgs) (state.Result, error) {
	path, err := a.existing()
	if err != nil {
		return state.Result{}, err
	}
	if collected := accumulatorsOf(call).block(path, call.Chunk.ID); collected != "" && a.Content != "" {
		a.Content += "\n" + collected
	} else {
		a.Content += collected
	}
	texts, err := a.read(ctx, call)
	if err != nil {
		return state.Result{}, err
	}
	a.Content += strings.Join(texts, "")
	args := a.over(call, function.KeywordsOf(a.Block)).With("append_newline", a.AppendNewline).After(path)
	result, err := editWith(ctx, call, "file.blockreplace", args, "Changes would be made")
	if err != nil {
		return state.Failed("Encountered error managing block: %v. See the log for details.", err), nil
	}
	return result, nil
}

type lineArgs struct {
	target
	textedit.Line
	fsops.Owner
	FileMode    fsops.Mode `arg:"file_mode"`
	Create      bool       `arg:"create"`
	Backup      bool       `arg:"backup"`
	ShowChanges bool       `arg:"show_changes" default:"true"`
	Quiet       bool       `arg:"quiet"`
}

func lineState(ctx context.Context, call *state.Call, a lineArgs) (state.Result, error) {
	file := managedArgs{target: a.target, writeArgs: writeArgs{Owner: a.Owner, Mode: a.FileMode, Create: a.Create, FollowLinks: true}}
	file.Keywords = value.NewMap()
	if result, err := file.manage(ctx, call); err != nil || result.Outcome == state.Failure {
		return result, err
	}
	path, err := a.existing()
	if err != nil {
		return state.Result{}, err
	}
	args := function.KeywordsOf(a.Line).With("show_changes", a.ShowChanges).With("backup", a.Backup).After(path)
	return editWith(ctx, call, "file.line", args, "Changes would be made")
}

type commentStateArgs struct {
	target
	textedit.Commenting
	Backup        fsops.BackupSuffix `arg:"backup" default:".bak"`
	IgnoreMissing bool               `arg:"ignore_missing"`
}

func comment(ctx context.Context, call *state.Call, a commentStateArgs) (state.Result, error) {
	bare, mark := strings.TrimSuffix(strings.TrimPrefix(a.Regex, "^"), "$"), pyval.EscapeRegexp(a.Char)
	// Indented lines count, and lines that are comments already do not.
	active := textedit.Commenting{Char: a.Char, Regex: `(?!\s*` + mark + `)\s*(?:` + strings.TrimPrefix(a.Regex, "^") + ")"}
	return a.toggle(ctx, call, active, true, mark+`[ \t]*(?:`+bare+")", bare)
}

func uncomment(ctx context.Context, call *state.Call, a commentStateArgs) (state.Result, error) {
	return a.toggle(ctx, call, a.Commenting, false, `^[ \t]*(?:`+strings.TrimLeft(a.Regex, "^")+")", a.Regex)
}

// toggle comments lines out or in. If that does nothing, the file must match settled, or else shown is reported missing.
func (a commentStateArgs) toggle(ctx context.Context, call *state.Call, lines textedit.Commenting, out bool, settled, shown string) (state.Result, error) {
	verb, change := "Uncommented", lines.Uncomment
	if out {
		verb, change = "Commented", lines.Comment
	}
	path, err := a.existing()
	if err != nil {
		return state.Result{}, err
	}
	var already bool
	diff, err := fsops.Edit{Path: path, DryRun: true}.Apply(func(text string) (_ string, err error) {
		if already, err = textedit.Search(text, settled, pyval.Multiline); err != nil {
			return "", err
		}
		return change(text)
	})
	switch {
	case err != nil:
		return state.Result{}, err
	case diff != "" && call.Test:
		return state.Pending("File %s is set to be updated", path).With(path, "updated"), nil
	case diff != "":
		if err := statecall.Do(ctx, call, "file.comment_line", function.Positional(path, lines.Regex, lines.Char, out, string(a.Backup))); err != nil {
			return state.Result{}, err
		}
		return state.Done("%s lines successfully", verb).With("diff", diff), nil
	case already:
		return state.Done("Pattern already %s", strings.ToLower(verb)), nil
	case a.IgnoreMissing:
		return state.Done("Pattern not found and ignore_missing set to True"), nil
	}
	return state.Failed("%s: Pattern not found", shown), nil
}
