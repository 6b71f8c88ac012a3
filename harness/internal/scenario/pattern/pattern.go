// Package pattern matches results and events against the patterns of scenario files, and says where they differ.
package pattern

import (
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/implementation/x/glob"
)

// Glob matches as Salt does.
func Glob(pattern, text string) bool { return glob.Match(pattern, text) }

// Match reports whether the JSON text data fits the JSON text pattern. What is not JSON fits nothing.
func Match(pattern, data []byte) bool {
	want, wellFormed := decode(pattern)
	got, ok := decode(data)
	return wellFormed && ok && every.fits(want, got)
}

// quantifier says for how many of the keys that a glob matches its pattern has to hold.
type quantifier bool

const (
	every quantifier = true
	some  quantifier = false
)

func (q quantifier) fits(want, got any) bool {
	if items, ok := got.([]any); ok {
		if wanted, ok := want.([]any); ok {
			return q.pairUp(wanted, items)
		}
		return slices.ContainsFunc(items, func(item any) bool { return q.fits(want, item) })
	}
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		return ok && q.fitsFields(want, fields)
	case string:
		text, ok := got.(string)
		return ok && Glob(want, text) || compares(want, got)
	}
	return Equal(want, got)
}

func (q quantifier) fitsFields(want, got map[string]any) bool {
	for glob, inner := range want {
		found := false
		for key, v := range got {
			switch {
			case !Glob(glob, key):
			case q.fits(inner, v):
				found = true
			case q == every:
				return false
			}
		}
		if !found {
			return false
		}
	}
	return true
}

// pairUp gives each pattern an item of its own. An item that is taken is freed if its holder can move to another.
func (q quantifier) pairUp(wanted, items []any) bool {
	if len(wanted) != len(items) {
		return false
	}
	holder := map[int]int{}
	var place func(w int, tried map[int]bool) bool
	place = func(w int, tried map[int]bool) bool {
		for i, item := range items {
			if tried[i] || !q.fits(wanted[w], item) {
				continue
			}
			tried[i] = true
			if other, taken := holder[i]; !taken || place(other, tried) {
				holder[i] = w
				return true
			}
		}
		return false
	}
	for w := range wanted {
		if !place(w, map[int]bool{}) {
			return false
		}
	}
	return true
}

// Mismatch says where a decoded value first fails to fit a pattern, or returns nil if it fits.
func Mismatch(want, got any) *Finding {
	if every.fits(want, got) {
		return nil
	}
	wanted, wantsFields := want.(map[string]any)
	fields, hasFields := got.(map[string]any)
	if !wantsFields || !hasFields {
		return &Finding{Got: got, Problem: "which does not match " + Show(want)}
	}
	for _, glob := range sortedKeys(wanted) {
		keys := matchingKeys(glob, fields)
		if len(keys) == 0 {
			return &Finding{Got: got, Problem: fmt.Sprintf("which has no key matching %q", glob)}
		}
		for _, key := range keys {
			if finding := Mismatch(wanted[glob], fields[key]); finding != nil {
				return finding.below(key)
			}
		}
	}
	return nil
}

// Search finds a place at any depth of a decoded value that fits a pattern, or returns nil. Here one fitting key is
// enough for a glob, so {'*': false} is found among many answers that are true.
func Search(want, got any) *Finding {
	_, isList := got.([]any)
	_, wantsList := want.([]any)
	// A list fits if one of its items does, and that item is the better place to name.
	if isList == wantsList && some.fits(want, got) {
		return narrow(want, got)
	}
	for key, part := range Parts(got) {
		if finding := Search(want, part); finding != nil {
			return finding.below(key)
		}
	}
	return nil
}

// narrow follows a pattern of single keys down to the value that it is about.
func narrow(want, got any) *Finding {
	wanted, _ := want.(map[string]any)
	fields, _ := got.(map[string]any)
	for glob, inner := range wanted {
		for _, key := range matchingKeys(glob, fields) {
			if len(wanted) == 1 && some.fits(inner, fields[key]) {
				return narrow(inner, fields[key]).below(key)
			}
		}
	}
	return &Finding{Got: got}
}

// At returns the parts of a pattern that speak of the value at a path of keys.
func At(want any, path Path) []any {
	if len(path) == 0 {
		return []any{want}
	}
	wanted, _ := want.(map[string]any)
	var found []any
	for glob, inner := range wanted {
		if Glob(glob, path[0]) {
			found = append(found, At(inner, path[1:])...)
		}
	}
	return found
}

func matchingKeys(glob string, fields map[string]any) []string {
	return slices.DeleteFunc(sortedKeys(fields), func(key string) bool { return !Glob(glob, key) })
}
