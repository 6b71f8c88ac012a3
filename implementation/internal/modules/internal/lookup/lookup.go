// Package lookup finds values in nested data, for the grains, pillar, config and match modules.
//
// Callers change what they get, so results go through execution.Lend.
package lookup

import (
	"context"
	"errors"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// KeyArg is the path of one value.
type KeyArg struct {
	Key string `arg:"key,required"`
}

// DelimiterArg separates the steps of a path.
type DelimiterArg struct {
	Delimiter string `arg:"delimiter" default:":"`
}

// Find returns the value at a path, or fallback.
func Find(ctx context.Context, data *value.Map, path, delimiter string, fallback any) any {
	if found, ok := pyval.Traverse(data, path, delimiter); ok {
		return execution.Lend(ctx, found)
	}
	return fallback
}

// ItemArgs select several paths at once.
type ItemArgs struct {
	Keys    []any `arg:"*args"`
	Default any   `arg:"default" default:""`
	DelimiterArg
}

// Pick returns the value at each path.
func (a ItemArgs) Pick(ctx context.Context, data *value.Map) (*value.Map, error) {
	picked := value.NewMap()
	for _, key := range a.Keys {
		var path string
		if err := function.Convert(key, &path); err != nil {
			return nil, function.BadArguments("Invalid key: %v", err)
		}
		picked.Set(key, Find(ctx, data, path, a.Delimiter, a.Default))
	}
	return picked, nil
}

// FilterArgs end the parameters of grains.filter_by and pillar.filter_by.
type FilterArgs struct {
	Merge   any `arg:"merge"`
	Default any `arg:"default" default:"default"`
	Base    any `arg:"base"`
}

// Filter picks the entry of table whose key, a glob, fits the value at path. As in Salt, the result is that very
// entry, and merge changes it.
func (a FilterArgs) Filter(table, data *value.Map, path string) (any, error) {
	if table == nil {
		return nil, function.BadArguments("lookup_dict must be a dictionary")
	}
	found, ok := pyval.Traverse(data, path, ":")
	if !ok {
		found = []any{}
	}
	chosen := firstMatch(table, found)
	if chosen == nil {
		chosen = table.At(a.Default)
	}
	if pyval.Truthy(a.Base) && table.Has(a.Base) {
		base := table.At(a.Base)
		if chosen != nil {
			base = pyval.DeepCopy(base)
		}
		if _, isMap := base.(*value.Map); isMap || chosen == nil {
			var ok bool
			if chosen, ok = MergeOver(base, chosen, false); !ok {
				return nil, errors.New("filter_by default and look-up values must both be dictionaries.")
			}
		}
	}
	return ApplyMerge(chosen, a.Merge, false)
}

func firstMatch(table *value.Map, found any) any {
	candidates, isList := found.([]any)
	if !isList {
		candidates = []any{found}
	}
	for _, candidate := range candidates {
		for pattern, entry := range table.All() {
			if pyval.Fnmatch(pyval.Str(candidate), pyval.Str(pattern)) {
				if entry != nil {
					return entry
				}
				break
			}
		}
	}
	return nil
}

// ApplyMerge lays the merge argument of a filter_by over the entry that it chose.
func ApplyMerge(chosen, merge any, mergeLists bool) (any, error) {
	if !pyval.Truthy(merge) {
		return chosen, nil
	}
	if _, isMap := merge.(*value.Map); !isMap {
		return nil, errors.New("filter_by merge argument must be a dictionary.")
	}
	if chosen == nil {
		return merge, nil
	}
	merged, ok := MergeOver(chosen, pyval.DeepCopy(merge), mergeLists)
	if !ok {
		return nil, errors.New("Cannot update using non-dict types in dictupdate.update()")
	}
	return merged, nil
}

// MergeOver merges two maps, changing under. Either may be None instead; anything else does not merge.
func MergeOver(under, over any, mergeLists bool) (merged any, ok bool) {
	if under == nil {
		return over, true
	}
	if over == nil {
		return under, true
	}
	lower, lowerIsMap := under.(*value.Map)
	upper, upperIsMap := over.(*value.Map)
	if !lowerIsMap || !upperIsMap {
		return nil, false
	}
	pyval.Update(lower, upper, mergeLists)
	return lower, true
}

// BothMappings refuses to merge with None.
func BothMappings(a, b *value.Map) error {
	if a == nil || b == nil {
		return function.BadArguments("Cannot update using non-dict types: one side is None")
	}
	return nil
}
