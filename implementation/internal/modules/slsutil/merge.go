package slsutil

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/lookup"
	"github.com/saltsim/saltsim/implementation/value"
)

type updateArgs struct {
	Dest       *value.Map `arg:"dest,required"`
	Update     *value.Map `arg:"upd,required"`
	Recursive  bool       `arg:"recursive_update" default:"true"`
	MergeLists bool       `arg:"merge_lists"`
}

func update(_ context.Context, _ *execution.Env, a updateArgs) (*value.Map, error) {
	if err := lookup.BothMappings(a.Dest, a.Update); err != nil {
		return nil, err
	}
	if a.Recursive {
		return pyval.MergeInto(a.Dest, a.Update, "recurse", a.MergeLists), nil
	}
	return pyval.MergeInto(a.Dest, a.Update, "overwrite", false), nil
}

// MergeOptions are the arguments that slsutil.merge and merge_all share.
type MergeOptions struct {
	Strategy string `arg:"strategy" default:"smart"`
	// Renderer only matters to Salt when it is yamlex.
	Renderer   string `arg:"renderer" default:"yaml"`
	MergeLists bool   `arg:"merge_lists"`
}

type mergeArgs struct {
	A *value.Map `arg:"obj_a,required"`
	B *value.Map `arg:"obj_b,required"`
	MergeOptions
}

func merge(_ context.Context, _ *execution.Env, a mergeArgs) (*value.Map, error) {
	if err := lookup.BothMappings(a.A, a.B); err != nil {
		return nil, err
	}
	// As in Salt, the result shares the parts of obj_b, and overwrite changes obj_a too.
	for key, item := range a.B.All() {
		if a.Strategy == "overwrite" && a.A.Has(key) {
			a.A.Set(key, item)
		}
	}
	return pyval.MergeInto(pyval.DeepCopy(a.A), a.B, a.Strategy, a.MergeLists), nil
}

type mergeAllArgs struct {
	List []any `arg:"lst,required"`
	MergeOptions
}

func mergeAll(_ context.Context, _ *execution.Env, a mergeAllArgs) (*value.Map, error) {
	merged := value.NewMap()
	for _, item := range a.List {
		layer, ok := item.(*value.Map)
		if !ok {
			return nil, function.BadArguments("Cannot update using non-dict types: the list holds a %s", pyval.TypeName(item))
		}
		merged = pyval.MergeInto(pyval.DeepCopy(merged), layer, a.Strategy, a.MergeLists)
	}
	return merged, nil
}
