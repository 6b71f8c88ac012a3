package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// link is a requisite between two states, each named by module and ID.
type link struct{ fromModule, fromID, toModule, toID string }

// verifier checks the shape of one declaration after another.
type verifier struct {
	high  *High
	id    string
	body  *value.Map
	sls   string
	links map[link]bool
	errs  Errors
}

// Verify checks the shape of every declaration. The error is an [Errors].
func (h *High) Verify() error { return h.verify().orNil() }

func (h *High) verify() Errors {
	v := verifier{high: h, links: map[link]bool{}}
	for id, declared := range h.Data.All() {
		if isInternal(id) {
			continue
		}
		body, ok := declared.(*value.Map)
		if !ok {
			v.errs.addf("The type %s in %s is not formatted as a dictionary", pyval.Str(id), pyval.Str(declared))
			continue
		}
		v.id, v.body, v.sls = pyval.Str(id), body, textAt(body, keySLS)
		if _, ok := id.(string); !ok {
			v.failf("ID '%s' in SLS '%s' is not formed as a string, but is a %s. It may need to be quoted.",
				v.id, v.sls, pyval.TypeName(id))
		}
		for module, args := range body.All() {
			if !isInternal(module) {
				v.declaration(pyval.Str(module), args)
			}
		}
	}
	return v.errs
}

func (v *verifier) failf(format string, args ...any) {
	v.errs = append(v.errs, fmt.Sprintf(format, args...)+v.high.where(v.id, v.body))
}

func (v *verifier) declaration(module string, declared any) {
	if declared == nil {
		v.failf("ID '%s' in SLS '%s' contains a short declaration (%s) with a trailing colon. When not passing "+
			"any arguments to a state, the colon must be omitted.", v.id, v.sls, module)
		return
	}
	args, ok := declared.([]any)
	if !ok {
		v.failf("State '%s' in SLS '%s' is not formed as a list", v.id, v.sls)
		return
	}
	var functions []string
	if _, function, dotted := strings.Cut(module, "."); dotted {
		functions = append(functions, function)
	}
	for _, arg := range args {
		switch arg := arg.(type) {
		case string:
			functions = append(functions, arg)
			if strings.Contains(strings.TrimSpace(arg), " ") {
				v.failf(`The function "%s" in state "%s" in SLS "%s" has whitespace, a function with whitespace is `+
					`not supported, perhaps this is an argument that is missing a ":"`, arg, v.id, v.sls)
			}
		case *value.Map:
			v.argument(module, arg)
		}
	}
	switch {
	case len(functions) > 1:
		v.failf("Too many functions declared in state '%s' in SLS '%s'. Please choose one of the following: %s",
			v.id, v.sls, strings.Join(functions, ", "))
	case len(functions) == 0 && module != "require" && module != "watch":
		v.failf("No function declared in state '%s' in SLS '%s'", v.id, v.sls)
	}
}

func (v *verifier) argument(module string, arg *value.Map) {
	key, val, _ := firstEntry(arg)
	list, isList := val.([]any)
	if key == "names" && !isList {
		v.failf("The 'names' argument in state '%s' in SLS '%s' needs to be formed as a list", v.id, v.sls)
	}
	if !slices.Contains([]string{"require", "watch", "prereq", "onchanges"}, key) {
		return
	}
	if !isList {
		v.failf("The %s statement in state '%s' in SLS '%s' needs to be formed as a list", key, v.id, v.sls)
	}
	for _, entry := range list {
		v.requisite(module, entry)
	}
	if arg.Len() != 1 {
		v.failf("Multiple dictionaries defined in argument of state '%s' in SLS '%s'", v.id, v.sls)
	}
}

func (v *verifier) requisite(module string, entry any) {
	if _, ok := entry.(string); ok {
		return
	}
	toModule, target, ok := firstEntry(entry)
	if !ok {
		v.failf("Requisite declaration %s in SLS %s is not formed as a single key dictionary", pyval.Str(entry), v.sls)
		return
	}
	if short, _, dotted := strings.Cut(toModule, "."); dotted {
		v.failf("Invalid requisite type '%s' in state '%s', in SLS '%s'. Requisite types must not contain dots, "+
			"did you mean '%s'?", toModule, v.id, v.sls, short)
	}
	if !isScalar(target) {
		v.failf(`Illegal requisite "%s", please check your syntax.`, pyval.Str(target))
		return
	}
	// Two states that need each other are refused here; longer cycles fail as they run.
	toID := pyval.Str(target)
	v.links[link{module, v.id, toModule, toID}] = true
	if v.links[link{toModule, toID, module, v.id}] {
		v.failf(`A recursive requisite was found, SLS "%s" ID "%s" ID "%s"`, v.sls, v.id, toID)
	}
}
