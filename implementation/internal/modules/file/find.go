package file

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/value"
)

type findArgs struct {
	pathArgs
	Name     string     `arg:"name,keyword"`
	IName    string     `arg:"iname,keyword"`
	Regex    string     `arg:"regex,keyword"`
	IRegex   string     `arg:"iregex,keyword"`
	Type     string     `arg:"type,keyword"`
	Grep     string     `arg:"grep,keyword"`
	MinDepth int        `arg:"mindepth,keyword"`
	MaxDepth *int       `arg:"maxdepth,keyword"`
	Print    string     `arg:"print,keyword" default:"path"`
	Extra    *value.Map `arg:"**kwargs"`
}

func find(a findArgs) ([]string, error) {
	for _, key := range a.Extra.Keys() {
		if name := pyval.Str(key); !strings.HasPrefix(name, "__") {
			return nil, function.ArgumentNotAvailable(name)
		}
	}
	if a.Print != "path" && a.Print != "name" {
		return nil, function.ArgumentNotAvailable("print=" + a.Print)
	}
	roots, err := filepath.Glob(a.path())
	found := []string{}
	for _, root := range roots {
		// The final slash makes the walk enter a root that is a link.
		start := root
		if fsops.IsDir(root) {
			start = strings.TrimSuffix(root, "/") + "/"
		}
		if err := filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil // what cannot be read is not found
			}
			depth := strings.Count(strings.TrimPrefix(path, start), "/") + 1
			if path == start {
				path, depth = root, 0
			}
			accepted, err := a.accepts(path, entry)
			if accepted && depth >= a.MinDepth {
				found = append(found, map[string]string{"path": path, "name": filepath.Base(path)}[a.Print])
			}
			if err == nil && entry.IsDir() && a.MaxDepth != nil && depth >= *a.MaxDepth {
				return fs.SkipDir
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	slices.Sort(found)
	return found, err
}

func (a findArgs) accepts(path string, entry fs.DirEntry) (bool, error) {
	name := filepath.Base(path)
	if a.Name != "" && !pyval.Fnmatch(name, a.Name) ||
		a.IName != "" && !pyval.Fnmatch(strings.ToLower(name), strings.ToLower(a.IName)) ||
		a.Type != "" && !strings.ContainsAny(typeName(entry.Type())[:1], a.Type) {
		return false, nil
	}
	for flags, expression := range map[pyval.Flags]string{0: a.Regex, pyval.IgnoreCase: a.IRegex} {
		if matched, err := textedit.Search(name, `\A(?:`+expression+")", flags); !matched {
			return false, err
		}
	}
	if a.Grep == "" {
		return true, nil
	}
	if !entry.Type().IsRegular() {
		return false, nil
	}
	text, err := fsops.Read(path)
	if err != nil {
		return false, err
	}
	return textedit.Search(text, a.Grep, pyval.Multiline)
}
