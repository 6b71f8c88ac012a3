package state

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// address names a declared state.
type address struct {
	module string
	id     any
}

func (a address) requisite(kind string) any {
	return value.NewMap(kind, []any{value.NewMap(a.module, a.id)})
}

// addition is an argument that one state gives to another.
type addition struct {
	to  address
	arg any
}

// reverser turns the requisites that change other states (the _in forms, prereq and use)
// into arguments. They are gathered first and added afterwards, so that use does not chain.
type reverser struct {
	high      *High
	additions []addition
	errs      Errors
}

func isReversed(kind string) bool {
	switch kind {
	case "require_in", "watch_in", "onfail_in", "onchanges_in", "prereq_in", "prereq", "use", "use_in":
		return true
	}
	return false
}

func (h *High) applyReversed(disabled []string) Errors {
	r := reverser{high: h}
	for id, body := range h.declarations() {
		for module, args := range modules(body) {
			for _, arg := range args {
				if kind, val, _ := firstEntry(arg); isReversed(kind) && !slices.Contains(disabled, kind) {
					r.reverse(address{module, id}, kind, val)
				}
			}
		}
	}
	for _, added := range r.additions {
		extend(h.body(added.to.id), added.to.module, []any{added.arg})
	}
	return r.errs
}

func (r *reverser) reverse(from address, kind string, declared any) {
	entries, _ := declared.([]any)
	if pairs, ok := declared.(*value.Map); ok {
		for module, name := range pairs.All() {
			entries = append(entries, value.NewMap(module, name))
		}
	}
	for _, entry := range entries {
		targets := r.resolve(from, kind, entry)
		if r.high.excludesFile(textAt(r.high.body(from.id), keySLS)) && kind != "use_in" {
			continue
		}
		for _, to := range targets {
			switch kind {
			case "use":
				r.inherit(from, to)
			case "use_in":
				r.inherit(to, from)
			case "prereq":
				r.add(to, from.requisite("prerequired"))
			case "prereq_in":
				r.add(from, to.requisite("prerequired"))
				fallthrough
			default:
				r.add(to, from.requisite(strings.TrimSuffix(kind, "_in")))
			}
		}
	}
}

func (r *reverser) add(to address, arg any) { r.additions = append(r.additions, addition{to, arg}) }

// resolve finds the states that one entry of a requisite names.
func (r *reverser) resolve(from address, kind string, entry any) []address {
	module, name, isMap := firstEntry(entry)
	if !isMap {
		return r.byName(entry)
	}
	body := r.high.body(from.id)
	if short, _, dotted := strings.Cut(module, "."); dotted {
		r.errs.addf("Invalid requisite in %s: %s for %s, in SLS '%s'. Requisites must not contain dots, did you mean '%s'?%s",
			strings.TrimSuffix(kind, "_in"), module, pyval.Str(name), textAt(body, keySLS), short, r.high.where(from.id, body))
		return nil
	}
	var targets []address
	switch module {
	case "sls":
		return r.inFile(pyval.Str(name))
	case "id":
		targets = r.byName(name)
	default:
		for _, id := range r.high.find(module, name) {
			targets = append(targets, address{module, id})
		}
	}
	if len(targets) != 1 && kind != "use_in" && strings.HasSuffix(kind, "_in") {
		r.errs = append(r.errs, cannotExtend(name, body)+r.high.where(from.id, body))
	}
	return targets
}

// byName finds the first state with the given ID, or else with the given name.
func (r *reverser) byName(name any) []address {
	if body := r.high.body(name); body != nil {
		for module := range modules(body) {
			return []address{{module, name}}
		}
	}
	for id, body := range r.high.declarations() {
		for module, args := range modules(body) {
			for _, arg := range args {
				if key, val, _ := firstEntry(arg); key == "name" && pyval.Equal(val, name) {
					return []address{{module, id}}
				}
			}
		}
	}
	return nil
}

func (r *reverser) inFile(sls string) []address {
	var targets []address
	for id, body := range r.high.declarations() {
		if textAt(body, keySLS) == sls {
			for module := range modules(body) {
				targets = append(targets, address{module, id})
			}
		}
	}
	return targets
}

// inherit gives heir the arguments of model that it lacks, except names and requisites.
func (r *reverser) inherit(heir, model address) {
	own := listAt(r.high.body(heir.id), heir.module)
	for _, arg := range listAt(r.high.body(model.id), model.module) {
		key, _, isMap := firstEntry(arg)
		personal := slices.Contains([]string{"name", "names", "require", "watch", "onfail", "onfail_stop", "onchanges"}, key)
		if isMap && !personal && !isReversed(key) && !hasArgument(own, key) {
			r.add(heir, arg)
		}
	}
}
