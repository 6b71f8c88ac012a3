package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/docker/go-units"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

type tidyArgs struct {
	target
	Age         int      `arg:"age" default:"0"`
	Matches     []string `arg:"matches" default:".*"`
	RemoveDirs  bool     `arg:"rmdirs"`
	Size        string   `arg:"size" default:"0"`
	Exclude     []string `arg:"exclude"`
	FullPath    bool     `arg:"full_path_match"`
	FollowLinks bool     `arg:"followlinks"`
	Clock       string   `arg:"time_comparison" default:"atime"`
	Operator    string   `arg:"age_size_logical_operator" default:"OR"`
	Only        string   `arg:"age_size_only"`
	RemoveLinks bool     `arg:"rmlinks" default:"true"`
	state.Extra
}

// A tidying finds what file.tidied removes.
type tidying struct {
	tidyArgs
	size             int64
	matches, exclude []*pyval.Pattern
	visited          []fs.FileInfo
}

func compileAll(texts []string) (patterns []*pyval.Pattern, err error) {
	for _, text := range texts {
		pattern, err := pyval.Regexp(text, 0)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func (a tidyArgs) prepare() (t *tidying, err error) {
	t = &tidying{tidyArgs: a}
	t.Clock, t.Operator, t.Only = strings.ToLower(a.Clock), strings.ToUpper(a.Operator), strings.ToLower(a.Only)
	if !slices.Contains([]string{"atime", "ctime", "mtime"}, t.Clock) || t.Operator != "AND" && t.Operator != "OR" || !slices.Contains([]string{"", "age", "size"}, t.Only) {
		return nil, errors.New("time_comparison must be atime, ctime or mtime, age_size_logical_operator AND or OR, and age_size_only age or size")
	}
	parse := units.RAMInBytes
	if lower := strings.ToLower(a.Size); strings.HasSuffix(lower, "b") && !strings.HasSuffix(lower, "ib") {
		parse = units.FromHumanSize // 1kB is 1000 bytes, where 1k and 1KiB are 1024
	}
	var badMatch, badExclude error
	t.size, err = parse(a.Size)
	t.matches, badMatch = compileAll(a.Matches)
	t.exclude, badExclude = compileAll(a.Exclude)
	return t, cmp.Or(err, badMatch, badExclude)
}

func (t *tidying) selects(path string, info fs.FileInfo) bool {
	stat := info.Sys().(*syscall.Stat_t)
	stamp := map[string]syscall.Timespec{"atime": stat.Atim, "ctime": stat.Ctim, "mtime": stat.Mtim}[t.Clock]
	day := func(when time.Time) time.Time {
		return time.Date(when.Year(), when.Month(), when.Day(), 0, 0, 0, 0, time.UTC)
	}
	old := int(day(time.Now()).Sub(day(time.Unix(stamp.Unix()))).Abs().Hours()/24) >= t.Age
	large := t.size == 0 || info.Mode().IsRegular() && info.Size() >= t.size
	// Without a size, Salt's "age OR size" removes files of any age. Here only a limit that was given counts.
	due := map[string]bool{"age": old, "size": large, "": old && large}[t.Only]
	if t.Only == "" && t.Operator == "OR" && t.size > 0 && t.Age > 0 {
		due = old || large
	}
	if !t.FullPath {
		path = filepath.Base(path)
	}
	fits := func(pattern *pyval.Pattern) bool { return pattern.Matches(path) }
	return due && (t.RemoveDirs || !info.IsDir()) && (t.RemoveLinks || info.Mode()&fs.ModeSymlink == 0) &&
		slices.ContainsFunc(t.matches, fits) && !slices.ContainsFunc(t.exclude, fits)
}

// under lists what is to go, the deepest first, and files before their neighbouring folders.
func (t *tidying) under(dir string) (doomed []string) {
	self, err := os.Stat(dir)
	if err != nil || t.FollowLinks && slices.ContainsFunc(t.visited, func(seen fs.FileInfo) bool { return os.SameFile(seen, self) }) {
		return nil
	}
	t.visited = append(t.visited, self)
	entries, _ := os.ReadDir(dir)
	var files, dirs []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info() // before reading a folder touches its atime
		if entry.IsDir() || t.FollowLinks && fsops.IsDir(path) {
			doomed = append(doomed, t.under(path)...)
		}
		if err == nil && t.selects(path, info) && entry.IsDir() {
			dirs = append(dirs, path)
		} else if err == nil && t.selects(path, info) {
			files = append(files, path)
		}
	}
	return slices.Concat(doomed, files, dirs)
}

func tidied(ctx context.Context, call *state.Call, a tidyArgs) (state.Result, error) {
	dir, err := a.absolute()
	t, invalid := a.prepare()
	if err = cmp.Or(err, invalid); err != nil || !fsops.IsDir(dir) {
		return state.Failed("%s does not exist or is not a directory.", dir), err
	}
	doomed := t.under(dir)
	switch {
	case doomed == nil:
		return state.Done("Nothing to remove from directory %s", dir), nil
	case call.Test:
		return state.Pending("%s is set for tidy", dir).With("removed", doomed), nil
	}
	for i, path := range doomed {
		if err := removePath(ctx, call, path); err != nil {
			return state.Result{}.With("removed", doomed[:i]), err
		}
	}
	return state.Done("Removed %d files or directories from directory %s", len(doomed), dir).With("removed", doomed), nil
}

func pruned(_ context.Context, call *state.Call, a struct {
	target
	Recurse      bool `arg:"recurse"`
	IgnoreErrors bool `arg:"ignore_errors"`
	OlderThan    int  `arg:"older_than"`
}) (state.Result, error) {
	dir, err := a.absolute()
	if err != nil || !fsops.IsDir(dir) {
		return state.Done("Directory %s is not present", dir), err
	} else if call.Test {
		return state.Pending("Directory %s is set for removal", dir).With("deleted", dir), nil
	}
	var deleted []string
	var prune func(string) error
	prune = func(path string) error {
		info, err := os.Lstat(path)
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if a.Recurse && entry.IsDir() {
				err = errors.Join(err, prune(filepath.Join(path, entry.Name())))
			}
		}
		if err != nil || time.Since(info.ModTime()) < time.Duration(a.OlderThan)*24*time.Hour {
			return err
		} else if err = syscall.Rmdir(path); err != nil {
			return fmt.Errorf("Failed to remove directory %s: %w", path, err)
		}
		deleted = append(deleted, path)
		return nil
	}
	result := state.Done("Removed directory %s", dir)
	switch err = prune(dir); {
	case deleted == nil:
	case a.Recurse:
		result = state.Done("Recursively removed empty directories under %s", dir).With("deleted", deleted)
	default:
		result = result.With("deleted", dir)
	}
	if a.IgnoreErrors && err != nil {
		return state.Done("%v", err).WithAll(result.Changes), nil
	}
	return result, err
}
