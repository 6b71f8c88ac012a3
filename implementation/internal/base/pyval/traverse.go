package pyval

import (
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// Traverse follows a path such as "a:b:0" through maps and lists, as grains.get and pillar.get do.
// An empty delimiter means ":". The result shares memory with v.
func Traverse(v any, path, delimiter string) (any, bool) {
	if delimiter == "" {
		delimiter = ":"
	}
	for step := range strings.SplitSeq(path, delimiter) {
		var ok bool
		if v, ok = Step(v, step); !ok {
			return nil, false
		}
	}
	return v, true
}

// Step takes one step of a path. In a list it looks for a map that has the key, and then for an index.
func Step(v, step any) (any, bool) {
	switch v := v.(type) {
	case *value.Map:
		if found, ok := v.Get(step); ok {
			return found, true
		}
		if text, ok := step.(string); ok {
			if key, ok := ScalarKey(text); ok {
				return v.Get(key)
			}
		}
	case []any:
		if text, ok := step.(string); ok {
			if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
				step = n
			}
		}
		for _, member := range v {
			if embedded, ok := member.(*value.Map); ok && embedded.Has(step) {
				return embedded.At(step), true
			}
		}
		if index, ok := step.(int64); ok {
			if index < 0 {
				index += int64(len(v))
			}
			if index >= 0 && index < int64(len(v)) {
				return v[index], true
			}
		}
	}
	return nil, false
}

// ScalarKey reads a path step as the number, boolean or null that YAML would have made of the same key.
func ScalarKey(step string) (any, bool) {
	switch step {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	case "null", "Null", "NULL", "~", "None":
		return nil, true
	}
	if step == "" || strings.Trim(step, "+-.0123456789") != "" {
		return nil, false
	}
	if n, err := strconv.ParseInt(step, 10, 64); err == nil {
		return n, true
	}
	f, err := strconv.ParseFloat(step, 64)
	return f, err == nil
}
