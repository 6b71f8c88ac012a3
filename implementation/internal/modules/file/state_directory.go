package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type directoryArgs struct {
	target
	fsops.Owner
	Mode         fsops.Mode `arg:"mode"`
	DirMode      fsops.Mode `arg:"dir_mode"`
	FileMode     fsops.Mode `arg:"file_mode"`
	Recurse      any        `arg:"recurse"`
	MaxDepth     *int       `arg:"max_depth"`
	MakeDirs     bool       `arg:"makedirs"`
	Clean        bool       `arg:"clean"`
	Exclude      patterns   `arg:"exclude_pat"`
	FollowLinks  bool       `arg:"follow_symlinks"`
	Force        bool       `arg:"force"`
	BackupName   string     `arg:"backupname"`
	AllowSymlink bool       `arg:"allow_symlink" default:"true"`
	ChildrenOnly bool       `arg:"children_only"`
	state.Extra
}

// repair is a path whose permissions differ from those wanted.
type repair struct {
	path    string
	perms   fsops.Perms
	changes *value.Map
}

func directory(ctx context.Context, call *state.Call, a directoryArgs) (state.Result, error) {
	path, err := a.absolute()
	if err = cmp.Or(err, checkOwner(call, a.Owner)); err != nil {
		return state.Result{}, err
	}
	if a.MaxDepth != nil && a.Clean {
		return state.Failed("Cannot specify both max_depth and clean"), nil
	}
	path = filepath.Clean(path)
	a.DirMode = cmp.Or(a.DirMode, a.Mode)
	a.FileMode = cmp.Or(a.FileMode, a.DirMode)
	aspects, err := a.recursion()
	if err != nil {
		return state.Result{}, err
	}
	result, err := a.clearObstacle(ctx, call, path)
	if err != nil || result.Outcome == state.WouldChange {
		return result, err
	}
	if !fsops.IsDir(path) || result.Changed() {
		return a.create(ctx, call, path, result)
	}

	repairs, err := a.findRepairs(path, aspects)
	var strays []string
	if err == nil && a.Clean {
		strays, err = findStrays(ctx, call, path, nil, a.Exclude)
	}
	if err != nil {
		return state.Result{}, err
	}
	listed := repairs
	if len(repairs) > 0 && repairs[0].path == path { // repaired first, and listed last
		listed = slices.Concat(repairs[1:], repairs[:1])
	}
	for _, r := range listed {
		result = result.With(r.path, r.changes)
	}
	for _, stray := range strays {
		result = result.With(stray, value.NewMap("removed", "Removed due to clean"))
	}
	switch {
	case !result.Changed():
		return state.Done("The directory %s is in the correct state", path), nil
	case call.Test:
		return forecastDirectory(result), nil
	case slices.Contains(aspects, "silent"):
		result = state.Result{}.With("recursion", "Changes silenced")
	}
	return a.correct(ctx, call, path, result, repairs, strays)
}

func (a directoryArgs) correct(ctx context.Context, call *state.Call, path string, result state.Result, repairs []repair, strays []string) (state.Result, error) {
	var failures []error
	for _, r := range repairs {
		changes, err := setPerms(ctx, call, r.path, r.perms, a.FollowLinks)
		result = result.WithAll(changes)
		if !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	result.Comment = fmt.Sprintf("Directory %s updated", path)
	if a.ChildrenOnly {
		result.Comment = fmt.Sprintf("Directory %s/* updated", path)
	}
	if len(strays) > 0 {
		removed, err := removeStrays(ctx, call, strays)
		result, failures = result.With("removed", removed), append(failures, err)
		result.Comment = "Files cleaned from directory " + path
	}
	return result, errors.Join(failures...)
}

func forecastDirectory(result state.Result) state.Result {
	var comment strings.Builder
	for path, changes := range result.Changes.All() {
		if changes, ok := changes.(*value.Map); ok {
			for key, change := range changes.All() {
				fmt.Fprintf(&comment, "%s: %s - %s\n", path, key, pyval.Str(change))
			}
		}
	}
	return state.Pending("The following files will be changed:\n%s", &comment).WithAll(result.Changes)
}

func (a directoryArgs) create(ctx context.Context, call *state.Call, path string, result state.Result) (state.Result, error) {
	created := value.NewMap("directory", "new")
	if call.Test {
		return forecastDirectory(result.With(path, created)), nil
	}
	if !a.MakeDirs && !fsops.IsDir(filepath.Dir(path)) {
		return state.Failed("No directory to create %s in", path).With(path, created), nil
	}
	if err := makeDirectory(ctx, call, path, a.With(a.DirMode)); err != nil {
		return result, fmt.Errorf("Failed to create directory %s: %w", path, err)
	}
	return result.With(path, created), nil
}

// clearObstacle deals with a file or link where the directory should be.
func (a directoryArgs) clearObstacle(ctx context.Context, call *state.Call, path string) (result state.Result, err error) {
	kind := "File"
	if !fsops.IsFile(path) {
		kind = "Symlink"
		if !fsops.IsLink(path) || a.AllowSymlink && !a.Force {
			return result, nil
		}
	}
	switch taken := fsops.Occupied(a.BackupName); {
	case taken && !a.Force:
		return result, fmt.Errorf("File exists where the backup target %s should go", a.BackupName)
	case a.BackupName != "" && call.Test:
		result = state.Pending("%s would be backed up and replaced with a new directory", path)
		if taken {
			result = result.With("forced", "Existing file at backup path "+a.BackupName+" would be removed")
		}
		return result.With("backup", path+" would be renamed to "+a.BackupName).With(path, value.NewMap("directory", "new")), nil
	case a.BackupName != "":
		return result, moveOver(ctx, call, path, a.BackupName)
	case !a.Force:
		return result, fmt.Errorf("Specified location %s exists and is a %s", path, strings.ToLower(kind))
	case call.Test:
		return result.With("forced", kind+" would be forcibly replaced"), nil
	}
	return result.With("forced", kind+" was forcibly replaced"), removePath(ctx, call, path)
}

// recursion checks the recurse argument and returns its words.
func (a directoryArgs) recursion() ([]string, error) {
	if !pyval.Truthy(a.Recurse) {
		return nil, nil
	}
	if _, ok := a.Recurse.([]any); !ok {
		return nil, errors.New(`"recurse" must be formed as a list of strings`)
	}
	aspects, known := textsOf(a.Recurse), []string{"user", "group", "mode", "ignore_files", "ignore_dirs", "silent"}
	for _, aspect := range aspects {
		if !slices.Contains(known, aspect) {
			return nil, fmt.Errorf(`Types for "recurse" limited to "%s".`, strings.Join(known, `", "`))
		}
	}
	if slices.Contains(aspects, "ignore_files") && slices.Contains(aspects, "ignore_dirs") {
		return nil, errors.New(`Must not specify "recurse" options "ignore_files" and "ignore_dirs" at the same time.`)
	}
	return aspects, nil
}

func (a directoryArgs) findRepairs(path string, aspects []string) (repairs []repair, err error) {
	consider := func(path string, perms fsops.Perms) {
		if current, err := fsops.Stat(path, a.FollowLinks); err == nil {
			if changes := perms.Diff(current); changes.Len() > 0 {
				repairs = append(repairs, repair{path, perms, changes})
			}
		}
	}
	if !a.ChildrenOnly {
		consider(path, a.With(a.DirMode))
	}
	if len(aspects) == 0 {
		return repairs, nil
	}
	has := func(aspect string) bool { return slices.Contains(aspects, aspect) }
	if !has("user") {
		a.User = nil
	}
	if !has("group") {
		a.Group = nil
	}
	if !has("mode") {
		a.DirMode, a.FileMode = "", ""
	}
	depth := -1
	if a.MaxDepth != nil {
		depth = *a.MaxDepth
	}
	entries, err := fsops.Walk(path, depth)
	for _, entry := range entries {
		if entry.Dir && !has("ignore_dirs") {
			consider(entry.Path, a.With(a.DirMode))
		} else if !entry.Dir && !has("ignore_files") {
			consider(entry.Path, a.With(a.FileMode))
		}
	}
	return repairs, err
}
