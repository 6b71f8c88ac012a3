package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// TopOptions says which top files to read and how to combine them.
type TopOptions struct {
	Path       string   // state_top; "top.sls" if empty
	Env        string   // saltenv: read this environment's top file and section only
	PathEnv    string   // state_top_saltenv: read this environment's top file only
	Strategy   string   // top_file_merging_strategy: merge, same or merge_all
	DefaultEnv string   // default_top: the fallback of the strategy "same"
	EnvOrder   []string // env_order
	// Match says whether the minion matches a target of the given type.
	Match func(target, targetType string) (bool, error)
}

// TopRenderError is a top file that does not render.
type TopRenderError struct{ Err error }

// Error gives the cause under Salt's heading.
func (e *TopRenderError) Error() string { return "Unable to render top file: " + e.Err.Error() }

// Unwrap returns the cause.
func (e *TopRenderError) Unwrap() error { return e.Err }

// topFile is a rendered top file: environment, then target, then SLS names.
type topFile struct {
	File
	sections *value.Map
}

// Top returns the SLS files that the top files assign to the minion.
// The error is a [TopRenderError] or an [Errors].
func (t *Tree) Top(ctx context.Context, opts TopOptions) ([]Selection, error) {
	envs, err := t.topEnvs(ctx, opts)
	if err != nil {
		return nil, Errors{err.Error()}
	}
	var files []topFile
	for _, env := range envs {
		read, err := t.readTop(ctx, env, strings.TrimPrefix(strings.TrimPrefix(cmp.Or(opts.Path, "top.sls"), "salt://"), "/"))
		if err != nil {
			return nil, &TopRenderError{err}
		}
		files = append(files, read...)
	}
	if err := verifyTops(files); err != nil {
		return nil, err
	}
	m := topMatcher{tree: t, opts: opts}
	for env, targets := range mergeTops(files, envs, opts).All() {
		if opts.Env == "" || opts.Env == env {
			m.match(ctx, pyval.Str(env), targets.(*value.Map))
		}
	}
	return m.selected, m.errs.orNil()
}

func (t *Tree) topEnvs(ctx context.Context, opts TopOptions) ([]string, error) {
	if env := cmp.Or(opts.Env, opts.PathEnv); env != "" {
		return []string{env}, nil
	}
	envs, err := t.Envs(ctx)
	if len(opts.EnvOrder) > 0 {
		envs = slices.DeleteFunc(appendNew(nil, opts.EnvOrder...), func(env string) bool { return !slices.Contains(envs, env) })
	}
	return envs, err
}

// readTop renders an environment's top file and the files that it includes.
func (t *Tree) readTop(ctx context.Context, env, path string) ([]topFile, error) {
	text, found, err := t.Source.Read(ctx, env, path)
	if !found || err != nil {
		return nil, err
	}
	top, err := t.renderTop(ctx, File{Env: env, Path: path, Text: text})
	if err != nil {
		return nil, err
	}
	files := []topFile{top}
	var names []string
	for _, pattern := range listAt(top.sections, "include") {
		expanded, err := t.expand(ctx, env, pyval.Str(pattern))
		if err != nil {
			return nil, err
		}
		names = appendNew(names, expanded...)
	}
	for _, name := range names {
		file, found, err := t.find(ctx, env, name)
		if err == nil && found {
			top, err = t.renderTop(ctx, file)
			files = append(files, top)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		file.sections.Delete("include")
	}
	return files, nil
}

func (t *Tree) renderTop(ctx context.Context, file File) (topFile, error) {
	rendered, err := t.Render(ctx, file)
	if err != nil {
		return topFile{}, fmt.Errorf("%s:%s: %w", file.Env, file.Path, err)
	}
	if rendered == nil {
		rendered = value.NewMap()
	}
	sections, ok := value.Clone(rendered).(*value.Map)
	if !ok {
		return topFile{}, fmt.Errorf("%s:%s: Top data was not formed as a dict", file.Env, file.Path)
	}
	return topFile{file, sections}, nil
}

func verifyTops(files []topFile) error {
	var errs Errors
	for _, file := range files {
		for key, section := range file.sections.All() {
			env := pyval.Str(key)
			targets, ok := section.(*value.Map)
			if !ok {
				errs.addf("The top file matches for saltenv %s are not formatted as a dict%s", env, file.where(env))
				continue
			}
			for target, entries := range targets.All() {
				if _, ok := entries.([]any); !ok {
					errs.addf("Malformed topfile: state declarations for matcher %s in saltenv '%s' are not formed as a list (got %s)",
						pyval.Repr(target), env, pyval.TypeName(entries))
				}
			}
		}
	}
	return errs.orNil()
}

// mergeTops combines the top files by top_file_merging_strategy.
func mergeTops(files []topFile, envs []string, opts TopOptions) *value.Map {
	merged := value.NewMap()
	take := func(file topFile, env any) {
		section, ok := file.sections.At(env).(*value.Map)
		if !ok {
			return
		}
		if !merged.Has(env) {
			merged.Set(env, value.NewMap())
		}
		targets := merged.At(env).(*value.Map)
		for target, entries := range section.All() {
			if opts.Strategy != "merge_all" {
				targets.Delete(target)
			}
			appendTo(targets, target, entries.([]any)...)
		}
	}
	of := func(env string) []topFile {
		return slices.DeleteFunc(slices.Clone(files), func(f topFile) bool { return f.Env != env || f.sections.Len() == 0 })
	}
	// Under "merge" the top file of base speaks for every environment, and wins.
	for _, file := range files {
		if opts.Strategy == "merge_all" || opts.Strategy != "same" && file.Env == "base" {
			for _, env := range file.sections.Keys() {
				take(file, env)
			}
		}
	}
	for _, env := range envs {
		if merged.Has(env) {
			continue
		}
		own := of(env)
		if len(own) == 0 && opts.Strategy == "same" {
			own = of(cmp.Or(opts.DefaultEnv, "base"))
		}
		for _, file := range own {
			take(file, env)
		}
	}
	return merged
}

// topMatcher collects the SLS names under the targets that match.
type topMatcher struct {
	tree     *Tree
	opts     TopOptions
	selected []Selection
	errs     Errors
}

func (m *topMatcher) match(ctx context.Context, env string, targets *value.Map) {
	for target, listed := range targets.All() {
		entries, targetType := asList(listed), "compound"
		for _, entry := range entries {
			if key, val, _ := firstEntry(entry); key == "match" {
				targetType = pyval.Str(val)
			}
		}
		matched, err := m.opts.Match(pyval.Str(target), targetType)
		if err != nil {
			m.errs.addf("Invalid target '%s' in the top file for saltenv %s: %v", pyval.Str(target), env, err)
		}
		if !matched {
			continue
		}
		m.selected = Select(m.selected, env)
		for _, entry := range entries {
			m.take(ctx, env, entry)
		}
	}
}

func (m *topMatcher) take(ctx context.Context, env string, entry any) {
	key, val, isMap := firstEntry(entry)
	if !isMap {
		m.selected = Select(m.selected, env, pyval.Str(entry))
		return
	}
	if nested, ok := val.(*value.Map); ok && key == "subfilter" {
		m.match(ctx, env, nested)
		return
	}
	if key == "match" {
		return
	}
	if known, err := m.tree.hasEnv(ctx, key); err != nil {
		m.errs.addf("%v", err)
	} else if known {
		m.selected = Select(m.selected, key, pyval.Str(val))
	}
}

// Select adds names to the selection of an environment, creating it if need be.
func Select(selected []Selection, env string, names ...string) []Selection {
	at := slices.IndexFunc(selected, func(s Selection) bool { return s.Env == env })
	if at < 0 {
		at, selected = len(selected), append(selected, Selection{Env: env, Names: []string{}})
	}
	selected[at].Names = append(selected[at].Names, names...)
	return selected
}
