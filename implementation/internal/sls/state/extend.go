package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// applyExtends folds the extend declarations into the states that they name.
func (h *High) applyExtends() Errors {
	var errs Errors
	entries := listAt(h.Data, keyExtend)
	h.Data.Delete(keyExtend)
	for _, entry := range entries {
		extensions, ok := entry.(*value.Map)
		if !ok {
			continue
		}
		for name, extension := range NewHigh(extensions).declarations() {
			for module, args := range modules(extension) {
				target := h.body(name)
				if target == nil {
					target = h.only(h.find(module, name))
				}
				if target == nil {
					errs = append(errs, cannotExtend(name, extension)+h.where(name, extension))
					break
				}
				if !h.excludesFile(textAt(extension, keySLS)) {
					extend(target, module, args)
				}
			}
		}
	}
	return errs
}

func cannotExtend(name any, from *value.Map) string {
	id, env, sls := pyval.Str(name), cmp.Or(textAt(from, keyEnv), "base"), cmp.Or(textAt(from, keySLS), "base")
	return "Cannot extend ID '" + id + "' in '" + env + ":" + sls + "'. It is not part of the high state.\n" +
		"This is likely due to a missing include statement or an incorrectly typed ID.\n" +
		"Ensure that a state with an ID of '" + id + "' is available\n" +
		"in environment '" + env + "' and to SLS '" + sls + "'"
}

// find returns the IDs of a module's states that go by name: the one with that ID, or else
// those with that name, or else those with it as the value of any argument.
func (h *High) find(module string, name any) []any {
	if body := h.body(name); body != nil && body.Has(module) {
		return []any{name}
	}
	var named, mentioning []any
	for id, body := range h.declarations() {
		for _, arg := range listAt(body, module) {
			if key, val, ok := firstEntry(arg); ok && pyval.Equal(val, name) {
				mentioning = append(mentioning, id)
				if key == "name" {
					named = append(named, id)
				}
			}
		}
	}
	if len(named) > 0 {
		return named
	}
	return mentioning
}

func (h *High) only(ids []any) *value.Map {
	if len(ids) != 1 {
		return nil
	}
	return h.body(ids[0])
}

// extend merges arguments into a declaration: requisites add up, and all else is replaced.
func extend(body *value.Map, module string, additions []any) {
	args := slices.Clone(listAt(body, module))
	for _, addition := range additions {
		key, val, isMap := firstEntry(addition)
		at := slices.IndexFunc(args, func(arg any) bool {
			existing, _, ok := firstEntry(arg)
			return ok == isMap && (existing == key || key == "name" && existing == "names")
		})
		switch {
		case at < 0:
			args = append(args, addition)
		case isRequisite(key):
			_, existing, _ := firstEntry(args[at])
			args[at] = value.NewMap(key, slices.Concat(asList(existing), asList(val)))
		default:
			args[at] = addition
		}
	}
	body.Set(module, args)
}

// exclusions returns the SLS patterns and the IDs that exclude declarations name.
func (h *High) exclusions() (files []string, ids []any) {
	for _, entry := range listAt(h.Data, keyExclude) {
		switch key, val, isMap := firstEntry(entry); {
		case !isMap:
			files = append(files, pyval.Str(entry))
		case key == "sls":
			files = append(files, pyval.Str(val))
		case key == "id" && isScalar(val):
			ids = append(ids, val)
		}
	}
	return files, ids
}

func (h *High) excludesFile(sls string) bool {
	patterns, _ := h.exclusions()
	return sls != "" && slices.ContainsFunc(patterns, func(pattern string) bool { return pyval.Fnmatch(sls, pattern) })
}

func (h *High) applyExcludes() {
	if !h.Data.Has(keyExclude) {
		return
	}
	_, ids := h.exclusions()
	maps.DeleteFunc(h.files, func(_ string, file File) bool { return h.excludesFile(file.SLS) })
	for id, body := range h.declarations() {
		if h.excludesFile(textAt(body, keySLS)) {
			ids = append(ids, id)
		}
	}
	for _, id := range append(ids, keyExclude) {
		h.Data.Delete(id)
	}
}
