// Package pattern matches results and events against the patterns of scenario files.
package pattern

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var globs sync.Map

// Glob matches as Salt's reactor does: * crosses slashes, and lines too.
func Glob(glob, text string) bool {
	if !strings.ContainsAny(glob, "*?") {
		return glob == text
	}
	compiled, ok := globs.Load(glob)
	if !ok {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(glob, "?"))
		compiled = regexp.MustCompile("(?s)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(quoted) + "$")
		globs.Store(glob, compiled)
	}
	return compiled.(*regexp.Regexp).MatchString(text)
}

// Match reports whether the JSON text data fits the JSON text pattern. What is not JSON fits nothing.
func Match(pattern, data []byte) bool {
	var want, got any
	return json.Unmarshal(pattern, &want) == nil && json.Unmarshal(data, &got) == nil && fits(want, got)
}

func fits(want, got any) bool {
	if items, ok := got.([]any); ok {
		if wanted, ok := want.([]any); ok {
			return pairUp(wanted, items)
		}
		return slices.ContainsFunc(items, func(item any) bool { return fits(want, item) })
	}
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		return ok && fitsFields(want, fields)
	case []any:
		return false
	case string:
		text, ok := got.(string)
		return ok && Glob(want, text)
	}
	return want == got
}

func fitsFields(want, got map[string]any) bool {
	for glob, inner := range want {
		found := false
		for key, v := range got {
			if !Glob(glob, key) {
				continue
			} else if !fits(inner, v) {
				return false
			}
			found = true
		}
		if !found {
			return false
		}
	}
	return true
}

// pairUp gives each pattern an item of its own. An item that is taken is freed if its holder can move to another.
func pairUp(wanted, items []any) bool {
	if len(wanted) != len(items) {
		return false
	}
	holder := map[int]int{}
	var place func(w int, tried map[int]bool) bool
	place = func(w int, tried map[int]bool) bool {
		for i, item := range items {
			if tried[i] || !fits(wanted[w], item) {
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
