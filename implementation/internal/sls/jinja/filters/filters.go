// Package filters holds the filters and tests of templates: Jinja's own, and those that Salt adds or replaces.
package filters

import (
	"maps"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

// Table maps names to filters or tests. The tables here are shared: do not change them.
type Table = map[string]object.Filter

type call = object.Call

// The tables, each built on first use.
var (
	// Jinja has the filters of plain jinja2.
	Jinja = lazily(textFilters, htmlFilters, numberFilters, sequenceFilters)
	// JinjaTests has the tests of plain jinja2.
	JinjaTests = lazily(jinjaTests)
	// Salt has the filters that a template has under Salt.
	Salt = lazily(Jinja, serializerFilters, saltTextFilters, saltListFilters, saltDictFilters, combinationFilters,
		hashFilters, networkFilters, systemFilters)
	// SaltTests has the tests that a template has under Salt.
	SaltTests = lazily(jinjaTests, saltTests)
)

func lazily(parts ...func() Table) func() Table {
	return sync.OnceValue(func() Table {
		table := Table{}
		for _, part := range parts {
			maps.Copy(table, part())
		}
		return table
	})
}

// onStr makes a filter that first turns any value into text, and leaves safe text safe.
func onStr(filter func(s string, c *call) string) object.Filter {
	return func(v any, c *call) any { return like(v, filter(object.Str(v), c)) }
}

// onText makes a filter that only accepts text.
func onText[R any](filter func(s string, c *call) R) object.Filter {
	return func(v any, c *call) any { return filter(object.Text(v), c) }
}

// like gives text the safety of the value that it was made from.
func like(original any, text string) any {
	if object.IsMarkup(original) {
		return object.Markup(text)
	}
	return text
}

func mapped(items []any, convert func(any) any) []any {
	result := make([]any, len(items))
	for i, item := range items {
		result[i] = convert(item)
	}
	return result
}

func kept(items []any, keep func(any) bool) []any {
	var result []any
	for _, item := range items {
		if keep(item) {
			result = append(result, item)
		}
	}
	return result
}
