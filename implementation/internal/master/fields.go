package master

import (
	"strconv"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Returns and minions' other loads come from many Salt releases, and go on to events
// and the job cache whole, so they stay maps. These read one field leniently: a missing
// field, or one of another type, gives the zero value.

func text(load *value.Map, name string) string {
	switch field := load.At(name).(type) {
	case string:
		return field
	case int64, uint64:
		return pyval.Str(field)
	}
	return ""
}

func number(load *value.Map, name string) float64 {
	switch field := load.At(name).(type) {
	case int64:
		return float64(field)
	case float64:
		return field
	case string:
		parsed, _ := strconv.ParseFloat(field, 64)
		return parsed
	}
	return 0
}

func mapping(load *value.Map, name string) *value.Map {
	field, _ := load.At(name).(*value.Map)
	return field
}

func list(load *value.Map, name string) []any {
	field, _ := load.At(name).([]any)
	return field
}

func texts(load *value.Map, name string) []string {
	var found []string
	for _, item := range list(load, name) {
		if item, ok := item.(string); ok {
			found = append(found, item)
		}
	}
	return found
}

// copyFields copies those of the named fields that are present.
func copyFields(to, from *value.Map, names ...string) {
	for _, name := range names {
		if field, ok := from.Get(name); ok {
			to.Set(name, field)
		}
	}
}

// clip bounds untrusted text before it is logged.
func clip(s string) string { return s[:min(len(s), 300)] }
