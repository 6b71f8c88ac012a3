// Package grains reads and stores a minion's grains.
package grains

import (
	"context"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/lookup"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the grains.* functions.
func Functions() []*execution.Func {
	return append(editing(),
		function.New("grains.get", "Return the grain at a path such as a:b, or the default.", grainsGet).AsLookup(),
		function.New("grains.fetch", "Another name for grains.get.", grainsGet).AsLookup(),
		function.New("grains.item", "Return several grains by path.", grainsItem).AsLookup(),
		function.New("grains.items", "Return all grains.", grainsItems).AsLookup(),
		execution.Getter("grains.ls", "List the names of the grains.", grainsList).AsLookup(),
		function.New("grains.has_value", "Return whether a grain exists.", grainsHasValue).AsLookup(),
		function.New("grains.equals", "Return whether a grain, as text, equals a value.", grainsEquals).AsLookup(),
		function.New("grains.filter_by", "Pick the entry of a table that a grain selects.", grainsFilterBy).AsLookup(),
	)
}

func grainsGet(ctx context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	Default any `arg:"default" default:""`
	lookup.DelimiterArg
	Ordered bool `arg:"ordered" default:"true"` // maps always keep their order
}) (any, error) {
	return lookup.Find(ctx, env.Grains(), a.Key, a.Delimiter, a.Default), nil
}

type sanitizeArg struct {
	Sanitize bool `arg:"sanitize"`
}

// apply hides the grains that identify the machine, for pasting into a bug report.
func (a sanitizeArg) apply(grains *value.Map) *value.Map {
	if !a.Sanitize || grains == nil {
		return grains
	}
	for _, name := range grains.Keys() {
		switch name {
		case "id", "fqdn":
			grains.Set(name, "MINION.DOMAINNAME")
		case "host", "localhost", "nodename":
			grains.Set(name, "MINION")
		case "domain":
			grains.Set(name, "DOMAINNAME")
		case "serialnumber":
			serial := pyval.Str(grains.At(name))
			kept := len(serial) * 3 / 4
			grains.Set(name, serial[:kept]+strings.Repeat("X", len(serial)-kept))
		}
	}
	return grains
}

func grainsItem(ctx context.Context, env *execution.Env, a struct {
	lookup.ItemArgs
	sanitizeArg
}) (*value.Map, error) {
	picked, err := a.Pick(ctx, env.Grains())
	return a.apply(picked), err
}

func grainsItems(ctx context.Context, env *execution.Env, a sanitizeArg) (*value.Map, error) {
	if !a.Sanitize {
		return execution.Lend(ctx, env.Grains()), nil
	}
	return a.apply(env.Grains().Clone()), nil
}

func grainsList(env *execution.Env) []any {
	return slices.SortedFunc(slices.Values(env.Grains().Keys()), func(a, b any) int { return strings.Compare(pyval.Str(a), pyval.Str(b)) })
}

func grainsHasValue(_ context.Context, env *execution.Env, a lookup.KeyArg) (bool, error) {
	_, found := pyval.Traverse(env.Grains(), a.Key, ":")
	return found, nil
}

func grainsEquals(ctx context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	Value any `arg:"value,required"`
}) (bool, error) {
	return pyval.Str(a.Value) == pyval.Str(lookup.Find(ctx, env.Grains(), a.Key, ":", "")), nil
}

func grainsFilterBy(_ context.Context, env *execution.Env, a struct {
	Table *value.Map `arg:"lookup_dict,required"`
	Grain string     `arg:"grain" default:"os_family"`
	lookup.FilterArgs
}) (any, error) {
	return a.Filter(a.Table, env.Grains(), a.Grain)
}
