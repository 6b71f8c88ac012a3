package state

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
)

// Source is a file server, as far as a state tree needs one.
type Source interface {
	// Envs lists the environments.
	Envs(ctx context.Context) ([]string, error)
	// List returns the path of every file in an environment.
	List(ctx context.Context, env string) ([]string, error)
	// Read returns a file's contents, and whether there is such a file.
	Read(ctx context.Context, env, path string) (data []byte, found bool, err error)
}

// File is a top file or an SLS file.
type File struct {
	Env  string
	Path string // relative to the environment's root
	SLS  string // empty for a top file
	Text []byte
}

// where formats the position of a mapping key for the end of an error message.
func (f File) where(key string) string {
	number, nested := 0, 0
	text, _ := utf8text.Decode(f.Text) // the renderer has decoded it already
	for line := range strings.Lines(text) {
		number++
		rest, found := strings.CutPrefix(strings.TrimLeft(line, ` "'`), key)
		if !found || !strings.HasPrefix(strings.TrimLeft(rest, ` "'`), ":") {
			continue
		}
		if line[0] != ' ' {
			return fmt.Sprintf(" (%s, line %d)", f.Path, number)
		}
		if nested == 0 {
			nested = number
		}
	}
	if nested > 0 {
		return fmt.Sprintf(" (%s, line %d)", f.Path, nested)
	}
	return " (" + f.Path + ")"
}

// Tree reads a state tree. It remembers listings, so it serves one run.
type Tree struct {
	Source Source
	// Render turns a file into data, which the tree then owns.
	Render func(ctx context.Context, file File) (any, error)
	// ManualOrder turns off state_auto_order, which runs states in the order written.
	ManualOrder bool

	envs  []string
	names map[string][]string
}

// Selection names SLS files, or glob patterns of them, in one environment.
type Selection struct {
	Env   string
	Names []string
}

// Envs lists the environments, with base first.
func (t *Tree) Envs(ctx context.Context) ([]string, error) {
	if t.envs == nil {
		served, err := t.Source.Envs(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing environments: %w", err)
		}
		t.envs = appendNew([]string{"base"}, served...)
	}
	return t.envs, nil
}

func (t *Tree) hasEnv(ctx context.Context, env string) (bool, error) {
	if env == "base" {
		return true, nil
	}
	envs, err := t.Envs(ctx)
	return slices.Contains(envs, env) || slices.Contains(envs, keyEnv), err
}

// Names lists the SLS names of an environment, sorted.
func (t *Tree) Names(ctx context.Context, env string) ([]string, error) {
	if names, ok := t.names[env]; ok {
		return names, nil
	}
	paths, err := t.Source.List(ctx, env)
	if err != nil {
		return nil, fmt.Errorf("listing environment '%s': %w", env, err)
	}
	names := []string{}
	for _, path := range paths {
		if stem, ok := strings.CutSuffix(path, ".sls"); ok {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	if t.names == nil {
		t.names = map[string][]string{}
	}
	t.names[env] = slices.Compact(names)
	return t.names[env], nil
}

// expand resolves a glob pattern. A plain name costs no listing, and a pattern that
// matches nothing is returned as it is, to be reported as missing.
func (t *Tree) expand(ctx context.Context, env, pattern string) ([]string, error) {
	if !pyval.HasGlob(pattern) {
		return []string{pattern}, nil
	}
	names, err := t.Names(ctx, env)
	matched := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !pyval.Fnmatch(name, pattern) })
	if len(matched) == 0 {
		return []string{pattern}, err
	}
	return matched, err
}

// find fetches a.b from a/b.sls or a/b/init.sls.
func (t *Tree) find(ctx context.Context, env, sls string) (File, bool, error) {
	stem := strings.ReplaceAll(sls, ".", "/")
	for _, path := range []string{stem + ".sls", strings.TrimRight(stem, "/") + "/init.sls"} {
		text, found, err := t.Source.Read(ctx, env, path)
		if found || err != nil {
			return File{Env: env, Path: path, SLS: sls, Text: text}, found, err
		}
	}
	return File{}, false, nil
}

// appendNew appends the items that the list does not hold yet.
func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
