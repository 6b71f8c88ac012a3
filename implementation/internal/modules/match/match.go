// Package match tries targets on this minion.
package match

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/lookup"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the match.* functions.
func Functions() []*execution.Func {
	funcs := []*execution.Func{
		function.New("match.filter_by", "Return the first entry of a table whose key targets this minion.", matchFilterBy).AsLookup(),
		function.New("match.search_by", "List the keys of a table whose targets include this minion.", matchSearchBy).AsLookup(),
		function.New("match.ifelse", "Given target, value, ..., default, return the value of the first target that matches.", matchIfElse).AsLookup(),
	}
	doc := func(kind string) string { return "Return whether a " + kind + " target matches this minion." }
	for _, kind := range []string{"glob", "pcre", "list", "compound", "ipcidr"} {
		funcs = append(funcs, function.New("match."+kind, doc(kind), func(_ context.Context, env *execution.Env, a struct {
			Target   any    `arg:"tgt,required"`
			MinionID string `arg:"minion_id"`
		}) (bool, error) {
			return subjectArgs{Kind: kind, MinionID: a.MinionID}.matches(env, a.Target, ""), nil
		}).AsLookup())
	}
	for _, kind := range []string{"grain", "grain_pcre", "pillar", "pillar_pcre"} {
		funcs = append(funcs, function.New("match."+kind, doc(kind), func(_ context.Context, env *execution.Env, a struct {
			Target any `arg:"tgt,required"`
			lookup.DelimiterArg
		}) (bool, error) {
			return subjectArgs{Kind: kind}.matches(env, a.Target, a.Delimiter), nil
		}).AsLookup())
	}
	return funcs
}

// subjectArgs say how targets are read, and which id they are tried on.
type subjectArgs struct {
	Kind     string `arg:"tgt_type" default:"compound"`
	MinionID string `arg:"minion_id"`
}

// matches treats a malformed target as matching nothing, as Salt does.
func (a subjectArgs) matches(env *execution.Env, tgt any, delimiter string) bool {
	matcher, err := target.Compile(tgt, a.Kind, target.Options{Delimiter: delimiter, Nodegroups: env.Config().Nodegroups})
	if err != nil {
		slog.Error("Invalid target", "error", err)
		return false
	}
	return matcher.Match(cmp.Or(a.MinionID, env.ID()), env.Grains(), env.Pillar())
}

type tableArg struct {
	Table *value.Map `arg:"lookup,required"`
}

type mergeArgs struct {
	Merge      any  `arg:"merge"`
	MergeLists bool `arg:"merge_lists"`
}

func matchFilterBy(_ context.Context, env *execution.Env, a struct {
	tableArg
	subjectArgs
	mergeArgs
	Default any `arg:"default" default:"default"`
}) (any, error) {
	for tgt, entry := range a.Table.All() {
		if a.matches(env, tgt, "") {
			return lookup.ApplyMerge(entry, a.Merge, a.MergeLists)
		}
	}
	return a.Table.At(a.Default), nil
}

func matchSearchBy(_ context.Context, env *execution.Env, a struct {
	tableArg
	subjectArgs
}) (any, error) {
	var found []any
	for key, entry := range a.Table.All() {
		var targets []any
		_ = function.Convert(entry, &targets) // any value converts to a list
		for _, tgt := range targets {
			if a.matches(env, tgt, "") {
				found = append(found, key)
			}
		}
	}
	if found == nil {
		return nil, nil
	}
	return found, nil
}

func matchIfElse(_ context.Context, env *execution.Env, a struct {
	Items []any `arg:"*args"`
	subjectArgs
	mergeArgs
}) (any, error) {
	if len(a.Items)%2 == 0 {
		return nil, function.BadArguments("The ifelse function must have an odd number of arguments!")
	}
	for ; len(a.Items) > 1; a.Items = a.Items[2:] {
		chosen, isBool := a.Items[0].(bool)
		if chosen || !isBool && a.matches(env, a.Items[0], "") {
			return lookup.ApplyMerge(a.Items[1], a.Merge, a.MergeLists)
		}
	}
	return a.Items[0], nil
}
