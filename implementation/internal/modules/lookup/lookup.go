// Package lookup holds the modules that read a minion's data: grains, pillar, config, match and environ.
//
// Results are copies, because callers, templates above all, change what they get.
package lookup

import (
	"errors"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the functions of these modules.
func Functions() []*execution.Func {
	return slices.Concat(grainsFunctions(), grainsEditFunctions(), pillarFunctions(), configFunctions(), matchFunctions(), environFunctions())
}

type keyArg struct {
	Key string `arg:"key,required"`
}

type delimiterArg struct {
	Delimiter string `arg:"delimiter" default:":"`
}

// find returns a copy of the value at a path, or fallback.
func find(data *value.Map, path, delimiter string, fallback any) any {
	if found, ok := pyval.Traverse(data, path, delimiter); ok {
		return value.Clone(found)
	}
	return fallback
}

// itemArgs select several paths at once.
type itemArgs struct {
	Keys    []any `arg:"*args"`
	Default any   `arg:"default" default:""`
	delimiterArg
}

func (a itemArgs) pick(data *value.Map) (*value.Map, error) {
	picked := value.NewMap()
	for _, key := range a.Keys {
		var path string
		if err := function.Convert(key, &path); err != nil {
			return nil, function.BadArguments("Invalid key: %v", err)
		}
		picked.Set(key, find(data, path, a.Delimiter, a.Default))
	}
	return picked, nil
}

// filterArgs end the parameters of grains.filter_by and pillar.filter_by.
type filterArgs struct {
	Merge   any `arg:"merge"`
	Default any `arg:"default" default:"default"`
	Base    any `arg:"base"`
}

// filter picks the entry of table whose key, a glob, fits the value at path.
func (a filterArgs) filter(table, data *value.Map, path string) (any, error) {
	if table == nil {
		return nil, function.BadArguments("lookup_dict must be a dictionary")
	}
	chosen := firstMatch(table, find(data, path, ":", []any{}))
	if chosen == nil {
		chosen = table.At(a.Default)
	}
	chosen = value.Clone(chosen)

	if pyval.Truthy(a.Base) && table.Has(a.Base) {
		base := value.Clone(table.At(a.Base))
		if _, isMap := base.(*value.Map); isMap || chosen == nil {
			var ok bool
			if chosen, ok = mergeOver(base, chosen, false); !ok {
				return nil, errors.New("filter_by default and look-up values must both be dictionaries.")
			}
		}
	}
	return applyMerge(chosen, a.Merge, false)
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

func applyMerge(chosen, merge any, mergeLists bool) (any, error) {
	if !pyval.Truthy(merge) {
		return chosen, nil
	}
	if _, isMap := merge.(*value.Map); !isMap {
		return nil, errors.New("filter_by merge argument must be a dictionary.")
	}
	merged, ok := mergeOver(chosen, value.Clone(merge), mergeLists)
	if !ok {
		return nil, errors.New("Cannot update using non-dict types in dictupdate.update()")
	}
	return merged, nil
}

// mergeOver merges two maps, changing under. Either may be None instead; anything else does not merge.
func mergeOver(under, over any, mergeLists bool) (merged any, ok bool) {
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
