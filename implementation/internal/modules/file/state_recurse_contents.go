package file

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// selection is the arguments of file.recurse that choose what is copied.
type selection struct {
	Include      patterns `arg:"include_pat"`
	Exclude      patterns `arg:"exclude_pat"`
	MaxDepth     *int     `arg:"maxdepth"`
	IncludeEmpty bool     `arg:"include_empty"`
	KeepSymlinks bool     `arg:"keep_symlinks"`
}

// treeContents is what a file.recurse manages, by local path.
type treeContents struct {
	files map[string]string // to URL
	links map[string]string // to target
	dirs  map[string]bool
}

func (p treeContents) paths() []string {
	return slices.AppendSeq(slices.AppendSeq(slices.Collect(maps.Keys(p.files)), maps.Keys(p.links)), maps.Keys(p.dirs))
}

// contentsOf returns those of another file.recurse state.
func contentsOf(ctx context.Context, call *state.Call, chunk *state.Chunk) (treeContents, error) {
	low := chunk.Low
	s := selection{IncludeEmpty: pyval.Truthy(low.At("include_empty")), KeepSymlinks: pyval.Truthy(low.At("keep_symlinks"))}
	err := cmp.Or(s.Include.Bind(low.At("include_pat")), s.Exclude.Bind(low.At("exclude_pat")),
		function.Convert(low.At("maxdepth"), &s.MaxDepth))
	if err != nil {
		return treeContents{}, err
	}
	saltenv, _ := low.At("saltenv").(string)
	return s.contents(ctx, call.Files(), cmp.Or(saltenv, chunk.Env), low.At("source"), fsops.ExpandHome(chunk.Name))
}

// locateDir returns the first source that is a folder of the file server.
func locateDir(ctx context.Context, files *fileclient.Client, saltenv string, declared any) (dir, env string, err error) {
	var candidates []any
	for _, url := range textsOf(declared) {
		if !strings.HasPrefix(url, fileclient.Scheme) {
			return "", "", fmt.Errorf("Invalid source '%s' (must be a salt:// URI)", strings.TrimRight(url, "/"))
		}
		candidates = append(candidates, url)
	}
	source, err := filesource.Choose(ctx, files, saltenv, candidates, filesource.Options{})
	if err != nil {
		return "", "", fmt.Errorf("Recurse failed: %w", err)
	}
	isDir, err := source.IsDir(ctx)
	if err != nil {
		return "", "", err
	}
	if dir, env, err = fileclient.ParseURL(source.URL, saltenv); err == nil && !isDir {
		err = fmt.Errorf("The directory '%s' does not exist on the salt fileserver in saltenv '%s'", dir, env)
	}
	return dir, env, err
}

func (s selection) contents(ctx context.Context, files *fileclient.Client, saltenv string, source any, root string) (treeContents, error) {
	p := treeContents{files: map[string]string{}, links: map[string]string{}, dirs: map[string]bool{}}
	dir, saltenv, err := locateDir(ctx, files, saltenv, source)
	if err != nil {
		return p, err
	}
	prefix := dir + "/"
	// place maps a served path to a local one, unless it is left out or lies at or behind a kept link.
	place := func(served string) (string, bool) {
		relative, inside := strings.CutPrefix(served, prefix)
		chosen := inside && filepath.IsLocal(relative) && (len(s.Include) == 0 || s.Include.match(relative)) &&
			!s.Exclude.match(relative) && (s.MaxDepth == nil || strings.Count(relative, "/") <= *s.MaxDepth)
		for above := relative; chosen && above != "."; above = filepath.Dir(above) {
			_, linked := p.links[filepath.Join(root, above)]
			chosen = !linked
		}
		return filepath.Join(root, relative), chosen
	}
	if s.KeepSymlinks {
		links, err := files.Symlinks(ctx, saltenv, prefix)
		if err != nil {
			return p, err
		}
		for _, link := range slices.Sorted(maps.Keys(links)) {
			if path, ok := place(link); ok {
				p.links[path] = links[link]
			}
		}
	}
	if s.IncludeEmpty {
		dirs, err := files.Dirs(ctx, saltenv, prefix)
		if err != nil {
			return p, err
		}
		p.dirs[root] = true
		for _, served := range dirs {
			if path, ok := place(served); ok {
				p.dirs[path] = true
			}
		}
	}
	listed, err := files.List(ctx, saltenv, prefix)
	for _, served := range listed {
		if path, ok := place(served); ok {
			p.files[path], p.dirs[filepath.Dir(path)] = fileclient.Scheme+served+"?saltenv="+saltenv, true
		}
	}
	return p, err
}
