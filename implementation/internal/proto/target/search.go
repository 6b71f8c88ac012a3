package target

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// maxSearchParts bounds the ways of splitting an expression into path and pattern.
const maxSearchParts = 32

// search looks for "key:key:pattern" in grains or pillar. Keys and patterns may
// both hold the delimiter, so every split is tried, the longest path first.
type search struct {
	delimiter string
	compare   func(b *Budget, text, pattern string) bool
	budget    *Budget
}

func (s *search) in(data *value.Map, expression string) bool {
	parts := strings.SplitN(expression, s.delimiter, maxSearchParts)
	for cut := len(parts) - 1; cut > 0 && s.budget.spend(termWork+len(expression)); cut-- {
		path, pattern := strings.Join(parts[:cut], s.delimiter), strings.Join(parts[cut:], s.delimiter)
		if path == "*" {
			if s.inMap(data, expression) {
				return true
			}
		} else if found, ok := pyval.Traverse(data, path, s.delimiter); ok && s.inValue(found, pattern) {
			return true
		}
	}
	return false
}

func (s *search) inValue(found any, pattern string) bool {
	if !s.budget.spend(termWork + len(pattern)) {
		return false
	}
	switch found := found.(type) {
	case *value.Map:
		return found.Len() > 0 && s.inMap(found, pattern)
	case []any:
		return slices.ContainsFunc(found, func(item any) bool {
			entries, isMap := item.(*value.Map)
			return isMap && s.inMap(entries, pattern) || s.equals(item, pattern)
		})
	}
	return s.equals(found, pattern)
}

// inMap accepts the name of a key, a deeper path, or "*:pattern" for any key.
func (s *search) inMap(entries *value.Map, pattern string) bool {
	pattern, anyKey := strings.CutPrefix(pattern, "*"+s.delimiter)
	if !s.budget.spend(termWork + len(pattern)) {
		return false
	}
	if pattern == "*" || entries.Has(pattern) || s.in(entries, pattern) {
		return true
	}
	if anyKey {
		for _, entry := range entries.All() {
			if s.inValue(entry, pattern) {
				return true
			}
		}
	}
	return false
}

func (s *search) equals(found any, pattern string) bool {
	if !s.budget.spend(termWork + len(pattern)) {
		return false
	}
	text := pyval.Str(found)
	return s.budget.spend(len(text)) && s.compare(s.budget, strings.ToLower(text), strings.ToLower(pattern))
}
