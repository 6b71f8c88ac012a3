package file

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// managing returns the functions that exist for the states to call.
func managing() []*execution.Func {
	return []*execution.Func{
		function.New("file.manage_file", "Give a file its content, owner and mode, and answer as a state does.", manageFile),
		function.New("file.check_perms", "Give a path its owner and mode; return a state's answer and what they were.", checkPerms),
	}
}

// report words a result as these functions answer, on top of the answer so far.
func report(path string, earlier *value.Map, result state.Result) *value.Map {
	changes, _ := earlier.At("changes").(*value.Map)
	outcome := map[state.Outcome]any{state.Success: true, state.Failure: false}[result.Outcome]
	return value.NewMap("name", path, "changes", pyval.Merge(changes, result.Changes, "overwrite", false), "comment", result.Comment, "result", outcome)
}

// The parameters are in Salt's order, since its states give them by position.
type manageArgs struct {
	target
	Local     string     `arg:"sfn,required"`
	Earlier   *value.Map `arg:"ret,required"`
	Source    string     `arg:"source,required"`
	SourceSum *value.Map `arg:"source_sum,required"`
	fsops.Owner
	Mode        fsops.Mode `arg:"mode"`
	Attrs       string     `arg:"attrs"`
	Saltenv     string     `arg:"saltenv"`
	Backup      string     `arg:"backup"`
	MakeDirs    bool       `arg:"makedirs"`
	Template    string     `arg:"template"` // sfn is rendered already
	ShowChanges bool       `arg:"show_changes" default:"true"`
	Contents    *string    `arg:"contents"`
	DirMode     fsops.Mode `arg:"dir_mode"`
	FollowLinks bool       `arg:"follow_symlinks" default:"true"`
	SkipVerify  bool       `arg:"skip_verify"`
}

func manageFile(ctx context.Context, env *execution.Env, a manageArgs) (*value.Map, error) {
	if a.Attrs != "" {
		return nil, function.ArgumentNotAvailable("attrs")
	}
	file := wanted{path: string(a.Name), local: a.Local, text: a.Contents, source: a.Source, writeArgs: writeArgs{
		Owner: a.Owner, Mode: a.Mode, MakeDirs: a.MakeDirs, DirMode: a.DirMode, Backup: a.Backup, ShowChanges: a.ShowChanges, FollowLinks: a.FollowLinks,
	}}
	if a.Local == "" && a.Source != "" {
		options := filesource.Options{SkipVerify: a.SkipVerify, VerifySSL: true}
		if a.SourceSum.Has("hsum") {
			options.SourceHash = pyval.Str(a.SourceSum.At("hsum"))
		}
		source, err := filesource.Choose(ctx, env.Files(), env.Saltenv(a.Saltenv), a.Source, options)
		if err == nil {
			file.local, err = source.Fetch(ctx, file.path)
		}
		if err != nil {
			return report(file.path, a.Earlier, state.Failed("%v", err)), nil
		}
	}
	return report(file.path, a.Earlier, state.Settle(file.apply(env, false))), nil
}

func checkPerms(_ context.Context, env *execution.Env, a struct {
	target
	Earlier *value.Map `arg:"ret,required"`
	fsops.Owner
	Mode        fsops.Mode `arg:"mode"`
	Attrs       string     `arg:"attrs"`
	FollowLinks bool       `arg:"follow_symlinks"`
}) ([]any, error) {
	if a.Attrs != "" {
		return nil, function.ArgumentNotAvailable("attrs")
	}
	path := string(a.Name)
	current, err := fsops.Stat(path, a.FollowLinks)
	if err != nil {
		return nil, err
	}
	result := state.Result{Changes: a.With(a.Mode).Diff(current)}
	if !env.Settings().Test {
		result.Changes, err = a.With(a.Mode).Apply(path, a.FollowLinks)
	} else if result.Changed() {
		result.Outcome = state.WouldChange
	}
	before := value.NewMap("luser", fsops.UserName(current.UID), "lgroup", fsops.GroupName(current.GID), "lmode", string(current.Mode))
	return []any{report(path, a.Earlier, state.Settle(result, err)), before}, nil
}
