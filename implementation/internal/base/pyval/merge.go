package pyval

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/value"
)

// Merge combines two maps by one of Salt's strategies and returns a new map that shares nothing with either.
//
//   - "recurse" (also "smart", "" and any unknown name) merges nested maps; src wins elsewhere.
//   - "overwrite" replaces whole top-level keys.
//   - "aggregate" also replaces top-level keys, as Salt does for data without yamlex tags.
//   - "list" pairs the two values of each shared key, and keeps only dst's keys.
//   - "none" is "recurse" without merging lists.
//
// With mergeLists, a list in src adds its new members to the list in dst. Either map may be nil.
func Merge(dst, src *value.Map, strategy string, mergeLists bool) *value.Map {
	return MergeInto(deepCopy(dst), deepCopy(src), strategy, mergeLists)
}

// MergeInto is Merge for a caller that owns both maps: it changes and returns dst, which takes over parts of src.
func MergeInto(dst, src *value.Map, strategy string, mergeLists bool) *value.Map {
	switch strategy {
	case "overwrite", "aggregate":
		for key, item := range src.All() {
			dst.Set(key, item)
		}
	case "list":
		for key, item := range src.All() {
			if old, ok := dst.Get(key); ok {
				dst.Set(key, []any{old, item})
			}
		}
	default:
		Update(dst, src, mergeLists && strategy != "none")
	}
	return dst
}

// Update merges src into dst recursively, in place. Afterwards dst shares values with src.
func Update(dst, src *value.Map, mergeLists bool) {
	if dst == src {
		return
	}
	for key, item := range src.All() {
		switch old := dst.At(key).(type) {
		case *value.Map:
			if nested, ok := item.(*value.Map); ok {
				Update(old, nested, mergeLists)
				continue
			}
		case []any:
			if added, ok := item.([]any); ok && mergeLists {
				merged := slices.Clone(old)
				for _, member := range added {
					if !Contains(old, member) {
						merged = append(merged, member)
					}
				}
				item = merged
			}
		}
		dst.Set(key, item)
	}
}

func deepCopy(m *value.Map) *value.Map {
	if m == nil {
		return value.NewMap()
	}
	return value.Clone(m).(*value.Map)
}
