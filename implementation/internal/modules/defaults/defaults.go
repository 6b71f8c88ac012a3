// Package defaults reads and merges a formula's defaults.
//
// Functions that merge in place change the map that they are given; the template then sees the change.
package defaults

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/serializer"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/lookup"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the defaults.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("defaults.get", "Look up formula:key in that formula's defaults.yaml or defaults.json.", getDefault),
		function.New("defaults.merge", "Merge src into dest recursively, in place unless told otherwise.", mergeDefaults).AsLookup(),
		function.New("defaults.update", "Lay each value of dest over its own copy of the defaults.", applyDefaults).AsLookup(),
		function.New("defaults.deepcopy", "Return a deep copy of a value.", deepCopy).AsLookup(),
	}
}

type getArgs struct {
	Key     string `arg:"key,required"`
	Default any    `arg:"default" default:"\"\""`
}

func getDefault(ctx context.Context, env *execution.Env, a getArgs) (any, error) {
	formula, key, _ := strings.Cut(a.Key, ":")
	var defaults any
	for _, format := range []string{"yaml", "json"} {
		file := formula + "/defaults." + format
		content, err := env.Files().Read(ctx, fileclient.Scheme+file, "base")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			defaults, err = serializer.Deserialize(format, content, file)
		}
		if err != nil {
			return nil, err
		} else if !pyval.Truthy(defaults) {
			defaults = value.NewMap()
		}
		break
	}
	if key == "" {
		return defaults, nil
	} else if found, ok := pyval.Traverse(defaults, key, ":"); ok {
		return found, nil
	}
	return a.Default, nil
}

// Placement holds the arguments that say whether dest itself changes, and whether None counts as empty.
type Placement struct {
	InPlace     bool `arg:"in_place" default:"true"`
	ConvertNone bool `arg:"convert_none" default:"true"`
}

// destination returns the map to change.
func (p Placement) destination(dest, src *value.Map) (*value.Map, error) {
	switch {
	case !p.ConvertNone && (dest == nil || src == nil):
		return nil, lookup.BothMappings(dest, src)
	case !p.InPlace:
		return pyval.DeepCopy(dest), nil
	case dest == nil:
		return nil, function.BadArguments("Can't perform in-place merge into NoneType")
	}
	return dest, nil
}

type mergeDefaultsArgs struct {
	Dest       *value.Map `arg:"dest,required"`
	Source     *value.Map `arg:"src,required"`
	MergeLists bool       `arg:"merge_lists"`
	Placement
}

func mergeDefaults(_ context.Context, _ *execution.Env, a mergeDefaultsArgs) (*value.Map, error) {
	dest, err := a.destination(a.Dest, a.Source)
	if err == nil {
		pyval.Update(dest, a.Source, a.MergeLists)
	}
	return dest, err
}

type applyDefaultsArgs struct {
	Dest       *value.Map `arg:"dest,required"`
	Defaults   *value.Map `arg:"defaults,required"`
	MergeLists bool       `arg:"merge_lists" default:"true"`
	Placement
}

func applyDefaults(_ context.Context, _ *execution.Env, a applyDefaultsArgs) (*value.Map, error) {
	dest, err := a.destination(a.Dest, a.Defaults)
	for name, item := range dest.All() {
		own, ok := item.(*value.Map)
		if !ok && (item != nil || !a.ConvertNone) {
			return nil, function.BadArguments("Cannot update using non-dict types: %s holds a %s", pyval.Repr(name), pyval.TypeName(item))
		}
		dest.Set(name, pyval.Merge(a.Defaults, own, "recurse", a.MergeLists))
	}
	return dest, err
}

type deepCopyArgs struct {
	Source any `arg:"source,required"`
}

func deepCopy(_ context.Context, _ *execution.Env, a deepCopyArgs) (any, error) {
	return pyval.DeepCopy(a.Source), nil
}
