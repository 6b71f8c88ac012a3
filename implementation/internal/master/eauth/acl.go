package eauth

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// ACL is a list of grants, as written in the configuration. A grant is a pattern
// of function names, a map from a compound target to such patterns, or "@runner",
// "@wheel" or "@module" with or without patterns. In a map, a function's pattern
// may itself map to patterns for args and kwargs.
type ACL []any

// Call is one function of a job, with its arguments.
type Call struct {
	Function string
	Args     function.Args
}

// AllowsCall reports whether the ACL lets a function run on a job's minions.
// covers reports whether a grant's compound target includes all of them.
func (acl ACL) AllowsCall(call Call, covers func(compound string) bool) bool {
	return slices.ContainsFunc(acl, func(grant any) bool {
		if pattern, ok := grant.(string); ok {
			return !strings.HasPrefix(pattern, "@") && Matches(pattern, call.Function)
		}
		scope, functions, ok := onlyEntry(grant)
		return ok && !strings.HasPrefix(scope, "@") && allowsFunction(functions, call.Function, call.Args) && covers(scope)
	})
}

// AllowsOnMaster reports whether the ACL lets a function of the given kind,
// "runner" or "wheel", run on the master.
func (acl ACL) AllowsOnMaster(kind string, call Call) bool {
	module, name, ok := strings.Cut(call.Function, ".")
	return ok && slices.ContainsFunc(acl, func(grant any) bool {
		scope, functions, limited := onlyEntry(grant)
		if !limited {
			scope, _ = grant.(string)
		}
		switch scope {
		case "@" + kind, "@" + kind + "s":
			return !limited || allowsFunction(functions, call.Function, call.Args)
		case "@" + module:
			return !limited || allowsFunction(functions, name, call.Args)
		}
		return false
	})
}

func allowsFunction(patterns any, name string, args function.Args) bool {
	return slices.ContainsFunc(pyval.AsList(patterns), func(entry any) bool {
		if pattern, ok := entry.(string); ok {
			return Matches(pattern, name)
		}
		pattern, conditions, ok := onlyEntry(entry)
		return ok && Matches(pattern, name) && slices.ContainsFunc(pyval.AsList(conditions), func(condition any) bool {
			rules, ok := condition.(*value.Map)
			return ok && allowsArguments(rules, args)
		})
	})
}

// allowsArguments demands each argument that the rules name; a null rule takes any value.
func allowsArguments(rules *value.Map, args function.Args) bool {
	fits := func(rule, given any) bool { return rule == nil || Matches(pyval.Str(rule), pyval.Str(given)) }
	for i, rule := range pyval.AsList(rules.At("args")) {
		if i >= len(args.Positional) || !fits(rule, args.Positional[i]) {
			return false
		}
	}
	if keywords, ok := rules.At("kwargs").(*value.Map); ok {
		for name, rule := range keywords.All() {
			if args.Keywords == nil || !args.Keywords.Has(name) || !fits(rule, args.Keywords.At(name)) {
				return false
			}
		}
	}
	return true
}

// GrantsFor gathers the grants under every key of table for which accepts is true.
func GrantsFor(table *value.Map, accepts func(key string) bool) ACL {
	var acl ACL
	for key, grants := range table.All() {
		if accepts(pyval.Str(key)) {
			acl = append(acl, pyval.AsList(grants)...)
		}
	}
	return acl
}

// Matches reports whether an ACL's regular expression matches the start of text.
// An invalid one is logged and grants nothing.
func Matches(pattern, text string) bool {
	expression, err := pyval.Regexp(pattern, 0)
	if err != nil {
		slog.Error("An ACL has a bad pattern", "error", err)
		return false
	}
	return expression.Matches(text)
}

func onlyEntry(v any) (key string, entry any, ok bool) {
	entries, isMap := v.(*value.Map)
	if !isMap || entries.Len() != 1 {
		return "", nil, false
	}
	first := entries.Keys()[0]
	return pyval.Str(first), entries.At(first), true
}
