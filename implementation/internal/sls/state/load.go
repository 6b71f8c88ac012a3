package state

import (
	"context"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// firstAutoOrder is the order given to the first state that names none.
const firstAutoOrder = 10000

// loader gathers SLS files, and those they include, into one High.
type loader struct {
	tree      *Tree
	high      *High
	selected  []Selection
	nextOrder int64
	errs      Errors
}

func (t *Tree) newLoader(selected []Selection) *loader {
	return &loader{tree: t, high: NewHigh(value.NewMap()), selected: selected, nextOrder: firstAutoOrder}
}

// Load renders the selected SLS files and all that they include. The error is an [Errors].
func (t *Tree) Load(ctx context.Context, selected ...Selection) (*High, error) {
	l := t.newLoader(selected)
	for _, selection := range selected {
		known, err := t.hasEnv(ctx, selection.Env)
		if err != nil {
			return nil, Errors{err.Error()}
		}
		for _, pattern := range selection.Names {
			if !known {
				l.errs.addf("No matching salt environment for environment '%s' found", selection.Env)
			}
			for _, sls := range l.expand(ctx, selection.Env, pattern) {
				if !l.loadInto(ctx, l.high.Data, selection.Env, sls) {
					l.errs.addf("No matching sls found for '%s' in env '%s'", pattern, selection.Env)
				}
			}
		}
	}
	l.splitExtends()
	return l.high, l.errs.orNil()
}

// LoadFile renders one file that the caller has read, and all that it includes.
func (t *Tree) LoadFile(ctx context.Context, file File) (*High, error) {
	l := t.newLoader([]Selection{{Env: file.Env}})
	l.merge(l.high.Data, l.render(ctx, file))
	return l.high, l.errs.orNil()
}

func (l *loader) expand(ctx context.Context, env, pattern string) []string {
	names, err := l.tree.expand(ctx, env, pattern)
	if err != nil {
		l.errs.addf("%v", err)
		return nil
	}
	return names
}

// loadInto merges an SLS file into dst, and is false if there is no such file.
// Each file is read once, which also ends include loops.
func (l *loader) loadInto(ctx context.Context, dst *value.Map, env, sls string) bool {
	if _, seen := l.high.files[env+":"+sls]; seen {
		return true
	}
	file, found, err := l.tree.find(ctx, env, sls)
	if err != nil {
		l.errs.addf("Fetching SLS '%s:%s' failed: %v", env, sls, err)
		return true
	}
	if found {
		l.merge(dst, l.render(ctx, file))
	}
	return found
}

// render returns the declarations of a file followed by those of its includes.
func (l *loader) render(ctx context.Context, file File) *value.Map {
	l.high.files[file.Env+":"+file.SLS] = file
	rendered, err := l.tree.Render(ctx, file)
	if err != nil {
		l.errs.addf("Rendering SLS '%s:%s' failed: %v", file.Env, file.SLS, err)
		return value.NewMap()
	}
	// YAML aliases share lists, and the compiler appends to them.
	data, ok := pyval.CloneTo(rendered, argumentDepth).(*value.Map)
	if !ok {
		if pyval.Truthy(rendered) {
			l.errs.addf("SLS %s does not render to a dictionary (%s)", file.SLS, file.Path)
		}
		return value.NewMap()
	}
	includes := l.takeList(data, "include", "Include", file)
	l.takeExtend(data, file)
	if excludes := l.takeList(data, "exclude", "Exclude", file); excludes != nil {
		appendTo(data, keyExclude, excludes...)
	}
	for _, id := range data.Keys() {
		if id != keyExtend && id != keyExclude {
			l.normalise(data, id, file)
		}
	}
	own := data.Keys()
	for _, include := range includes {
		l.include(ctx, data, file, include)
	}
	l.number(data, own)
	return data
}

// argumentDepth is where an argument's value lies in an SLS: under its ID, its module, its place in the list and its
// name. The compiler changes only what is above, so aliases within a value can stay shared.
const argumentDepth = 4

func (l *loader) takeList(data *value.Map, key, title string, file File) []any {
	declared, present := data.Get(key)
	data.Delete(key)
	list, ok := declared.([]any)
	if present && !ok {
		l.errs.addf("%s Declaration in SLS %s is not formed as a list%s", title, file.SLS, file.where(key))
	}
	return list
}

func (l *loader) takeExtend(data *value.Map, file File) {
	declared, present := data.Get("extend")
	if !present {
		return
	}
	data.Delete("extend")
	extensions, ok := declared.(*value.Map)
	if !ok {
		l.errs.addf("Extension value in SLS '%s' is not a dictionary%s", file.SLS, file.where("extend"))
		return
	}
	for id, extension := range extensions.All() {
		body, ok := extension.(*value.Map)
		if !ok {
			name := pyval.Str(id)
			l.errs.addf("Extension name '%s' in SLS '%s' is not a dictionary%s", name, file.SLS, file.where(name))
			continue
		}
		stamp(body, file)
		l.splitFunctions(id, body, file)
	}
	appendTo(data, keyExtend, extensions)
}

// normalise rewrites the short forms of a declaration as "module: [arguments..., function]".
func (l *loader) normalise(data *value.Map, id any, file File) {
	switch body := data.At(id).(type) {
	case *value.Map:
		l.splitFunctions(id, body, file)
		stamp(body, file)
		return
	case string:
		if module, function, ok := strings.Cut(body, "."); ok {
			data.Set(id, value.NewMap(keySLS, file.SLS, keyEnv, file.Env, module, []any{function}))
			return
		}
	}
	name := pyval.Str(id)
	l.errs.addf("ID %s in SLS %s is not a dictionary%s", name, file.SLS, file.where(name))
	data.Delete(id)
}

func (l *loader) splitFunctions(id any, body *value.Map, file File) {
	for key, args := range modules(body) {
		module, function, dotted := strings.Cut(key, ".")
		if !dotted {
			continue
		}
		if body.Has(module) {
			name := pyval.Str(id)
			l.errs.addf("ID '%s' in SLS '%s' contains multiple state declarations of the same type%s",
				name, file.SLS, file.where(name))
			continue
		}
		body.Delete(key)
		body.Set(module, append(args, function))
	}
}

func stamp(body *value.Map, file File) {
	if !body.Has(keySLS) {
		body.Set(keySLS, file.SLS)
	}
	if !body.Has(keyEnv) {
		body.Set(keyEnv, file.Env)
	}
}

// include loads one entry of an include list: "name", ".relative" or "env: name".
func (l *loader) include(ctx context.Context, dst *value.Map, from File, entry any) {
	env := from.Env
	if key, name, ok := firstEntry(entry); ok {
		env, entry = key, name
	}
	pattern, where := pyval.Str(entry), from.where("include")
	if known, err := l.tree.hasEnv(ctx, env); err != nil {
		l.errs.addf("%v", err)
		return
	} else if !known {
		l.errs.addf("Nonexistent saltenv '%s' found in include of '%s' within SLS '%s:%s'%s",
			env, pattern, from.Env, from.SLS, where)
		return
	}
	absolute, ok := resolveRelative(pattern, from)
	if !ok {
		l.errs.addf("Attempted relative include of '%s' within SLS '%s:%s' goes beyond top level package%s",
			pattern, from.Env, from.SLS, where)
		return
	}
	for _, sls := range l.expand(ctx, env, absolute) {
		switch {
		case l.loadInto(ctx, dst, env, sls):
		case slices.ContainsFunc(l.selected, func(s Selection) bool { return s.Env == env }):
			l.errs.addf("Specified SLS %s in saltenv %s is not available on the salt master or through a "+
				"configured fileserver%s", sls, env, where)
		default:
			l.errs.addf("Unknown include: Specified SLS %s: %s is not available on the salt master in saltenv(s): %s%s",
				env, sls, env, where)
		}
	}
}

// resolveRelative climbs one package for each leading dot.
func resolveRelative(name string, from File) (string, bool) {
	rest := strings.TrimLeft(name, ".")
	levels := len(name) - len(rest)
	if levels == 0 {
		return name, true
	}
	parts := strings.Split(strings.TrimSuffix(from.Path, ".sls"), "/")
	if levels > len(parts) {
		return "", false
	}
	return strings.TrimSuffix(strings.Join(append(parts[:len(parts)-levels], rest), "."), "."), true
}

// number gives the states that name no order one, after those of the files they include.
func (l *loader) number(data *value.Map, ids []any) {
	if l.tree.ManualOrder {
		return
	}
	for _, id := range ids {
		body, ok := data.At(id).(*value.Map)
		if !ok {
			continue
		}
		for module, args := range modules(body) {
			if !hasArgument(args, "order") {
				body.Set(module, append(args, value.NewMap("order", l.nextOrder)))
				l.nextOrder++
			}
		}
	}
}

func (l *loader) merge(dst, src *value.Map) {
	for _, key := range []string{keyExtend, keyExclude} {
		if src.Has(key) {
			appendTo(dst, key, listAt(src, key)...)
			src.Delete(key)
		}
	}
	for id, declared := range src.All() {
		if first, taken := dst.At(id).(*value.Map); taken {
			second := declared.(*value.Map)
			l.errs.addf("Detected conflicting IDs, SLS IDs need to be globally unique.\n"+
				"    The conflicting ID is '%s' and is found in SLS '%s:%s' and SLS '%s:%s'%s%s", pyval.Str(id),
				textAt(first, keyEnv), textAt(first, keySLS), textAt(second, keyEnv), textAt(second, keySLS),
				l.high.where(id, first), l.high.where(id, second))
			continue
		}
		dst.Set(id, declared)
	}
}

// splitExtends leaves one extended ID to each entry, the shape that show_sls prints.
func (l *loader) splitExtends() {
	if !l.high.Data.Has(keyExtend) {
		return
	}
	split := []any{}
	for _, entry := range listAt(l.high.Data, keyExtend) {
		if extensions, ok := entry.(*value.Map); ok {
			for id, body := range extensions.All() {
				split = append(split, value.NewMap(id, body))
			}
		}
	}
	l.high.Data.Set(keyExtend, split)
}
