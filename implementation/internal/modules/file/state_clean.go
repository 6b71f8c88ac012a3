package file

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// patterns is include_pat or exclude_pat: globs, or regular expressions that start with E@.
type patterns []func(path string) bool

// Bind implements function.Binder.
func (p *patterns) Bind(v any) error {
	var texts []string
	if err := function.Convert(v, &texts); err != nil {
		return err
	}
	for _, text := range texts {
		matches := func(path string) bool { return pyval.Fnmatch(path, text) }
		if expression, ok := strings.CutPrefix(text, "E@"); ok {
			compiled, err := pyval.Regexp(expression, 0)
			if err != nil {
				return err
			}
			matches = func(path string) bool {
				match, err := compiled.Search(path)
				return match != nil || err != nil // when in doubt, clean keeps the file
			}
		}
		if text != "" {
			*p = append(*p, matches)
		}
	}
	return nil
}

func (p patterns) match(path string) bool {
	return slices.ContainsFunc(p, func(matches func(string) bool) bool { return matches(path) })
}

// findStrays lists, parents first, what clean would remove from root: all but the managed paths, the
// excluded ones, those of the file states that this one requires, and the directories above these.
func findStrays(ctx context.Context, call *state.Call, root string, managed []string, exclude patterns) ([]string, error) {
	required, err := requiredPaths(ctx, call, root)
	if err != nil {
		return nil, err
	}
	entries, err := fsops.Walk(root, -1)
	if err != nil {
		return nil, err
	}
	kept := slices.Concat(managed, required)
	for _, entry := range entries {
		if relative, _ := filepath.Rel(root, entry.Path); exclude.match(relative) {
			kept = append(kept, entry.Path)
		}
	}
	keep := map[string]bool{}
	for _, path := range kept {
		for path = filepath.Clean(path); !keep[path]; path = filepath.Dir(path) {
			keep[path] = true
		}
	}
	var strays []string
	for _, entry := range entries {
		if !keep[entry.Path] {
			strays = append(strays, entry.Path)
		}
	}
	return strays, nil
}

func requiredPaths(ctx context.Context, call *state.Call, root string) (paths []string, err error) {
	for _, chunk := range call.Required {
		path := fsops.ExpandHome(chunk.Name)
		if chunk.Module != "file" || !fsops.Within(path, root) {
			continue
		}
		paths = append(paths, path)
		if chunk.Function == "recurse" {
			managed, err := contentsOf(ctx, call, chunk)
			if err != nil {
				return nil, err
			}
			paths = append(paths, managed.paths()...)
		} else if fsops.IsDir(path) {
			entries, err := fsops.Walk(path, -1)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				paths = append(paths, entry.Path)
			}
		}
	}
	return paths, nil
}

// removeStrays removes paths listed parents first, and returns the outermost.
func removeStrays(ctx context.Context, call *state.Call, strays []string) (removed []string, err error) {
	for _, stray := range strays {
		if fsops.Occupied(stray) {
			removed, err = append(removed, stray), errors.Join(err, removePath(ctx, call, stray))
		}
	}
	return removed, err
}
