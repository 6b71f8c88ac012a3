// Package pillar reads a minion's pillar.
package pillar

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/lookup"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the pillar.* functions.
func Functions() []*execution.Func {
	get := function.New("pillar.get", "Return the pillar value at a path such as a:b, or the default.", pillarGet).AsLookup()
	items := function.New("pillar.items", "Compile the pillar afresh and return it, or some paths of the one in memory.", pillarItems).AsLookup()
	return []*execution.Func{
		get, get.Alias("pillar.fetch"), items, items.Alias("pillar.data"),
		function.New("pillar.item", "Return several pillar values by path.", pillarItem).AsLookup(),
		function.New("pillar.raw", "Return the pillar in memory, or one of its keys.", pillarRaw).AsLookup(),
		function.New("pillar.ls", "List the pillar's top-level keys.", pillarList).AsLookup(),
		function.New("pillar.keys", "List the keys of the map at a path.", pillarKeys).AsLookup(),
		function.New("pillar.obfuscate", "Return the pillar with each value replaced by its type.", pillarObfuscate).AsLookup(),
		function.New("pillar.filter_by", "Pick the entry of a table that a pillar value selects.", pillarFilterBy).AsLookup(),
		function.New("pillar.file_exists", "Return whether a file exists under pillar_roots.", pillarFileExists),
	}
}

// sourceArgs ask for the pillar of another environment than the one in memory.
type sourceArgs struct {
	Pillarenv string `arg:"pillarenv"`
	Saltenv   string `arg:"saltenv"`
}

func (a sourceArgs) pillar(ctx context.Context, env *execution.Env) (*value.Map, error) {
	if a == (sourceArgs{}) {
		return env.Pillar(), nil
	}
	return env.CompilePillar(ctx, execution.PillarRequest{Saltenv: a.Saltenv, Pillarenv: a.Pillarenv})
}

func missingPillarKey(key string) error {
	return &function.CrashError{Cause: "KeyError: 'Pillar key not found: " + key + "'"}
}

func pillarGet(ctx context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	Default    function.Optional[any] `arg:"default"`
	Merge      bool                   `arg:"merge"`
	MergeLists *bool                  `arg:"merge_nested_lists"`
	lookup.DelimiterArg
	sourceArgs
}) (any, error) {
	pillar, err := a.pillar(ctx, env)
	if err != nil {
		return nil, err
	}
	found, exists := pyval.Traverse(pillar, a.Key, a.Delimiter)
	switch {
	case !exists && a.Default.Given && a.Merge:
		return value.Clone(a.Default.Value), nil
	case !exists && a.Default.Given:
		return a.Default.Value, nil
	case !exists && env.Settings().PillarRaiseOnMissing:
		return nil, missingPillarKey(a.Key)
	case !exists:
		return "", nil
	case !a.Merge:
		return execution.Lend(ctx, found), nil
	}
	mergeLists := cmp.Or(a.MergeLists, new(env.Settings().PillarMergeLists))
	return mergeWithDefault(pyval.DeepCopy(a.Default.Value), execution.Lend(ctx, found), *mergeLists), nil
}

func mergeWithDefault(fallback, found any, mergeLists bool) any {
	defaults, defaultIsList := fallback.([]any)
	if items, isList := found.([]any); isList && defaultIsList {
		return append(defaults, slices.DeleteFunc(slices.Clone(items), func(item any) bool { return pyval.Contains(defaults, item) })...)
	}
	if merged, ok := lookup.MergeOver(fallback, found, mergeLists); ok && found != nil {
		return merged
	}
	return found
}

type pillarItemArgs struct {
	lookup.ItemArgs
	sourceArgs
	Unmask bool `arg:"unmask"` // from Salt 3008; saltgo never masks
}

func pillarItem(ctx context.Context, env *execution.Env, a pillarItemArgs) (*value.Map, error) {
	pillar, err := a.pillar(ctx, env)
	if err != nil {
		return nil, err
	}
	return a.Pick(ctx, pillar)
}

type pillarItemsArgs struct {
	pillarItemArgs
	Override any `arg:"pillar"`
	Renderer any `arg:"pillar_enc"`
}

func pillarItems(ctx context.Context, env *execution.Env, a pillarItemsArgs) (*value.Map, error) {
	if len(a.Keys) > 0 {
		return pillarItem(ctx, env, a.pillarItemArgs)
	}
	override, err := env.Settings().DecryptOverride(ctx, a.Override, a.Renderer)
	if err != nil {
		return nil, err
	}
	return env.CompilePillar(ctx, execution.PillarRequest{Saltenv: a.Saltenv, Pillarenv: a.Pillarenv, Override: override})
}

func pillarList(ctx context.Context, env *execution.Env, a pillarItemsArgs) ([]any, error) {
	pillar, err := pillarItems(ctx, env, a)
	if err != nil {
		return nil, err
	}
	return append([]any{}, pillar.Keys()...), nil
}

func pillarObfuscate(ctx context.Context, env *execution.Env, a pillarItemsArgs) (any, error) {
	pillar, err := pillarItems(ctx, env, a)
	if err != nil {
		return nil, err
	}
	return obfuscate(pillar), nil
}

func obfuscate(v any) any {
	switch v := v.(type) {
	case *value.Map:
		hidden := value.NewMap()
		for key, inner := range v.All() {
			hidden.Set(key, obfuscate(inner))
		}
		return hidden
	case []any:
		hidden := make([]any, len(v))
		for i, inner := range v {
			hidden[i] = obfuscate(inner)
		}
		return hidden
	}
	return "<" + pyval.TypeName(v) + ">"
}

func pillarRaw(ctx context.Context, env *execution.Env, a struct {
	Key string `arg:"key"`
}) (any, error) {
	if a.Key == "" {
		return execution.Lend(ctx, env.Pillar()), nil
	}
	if found, ok := env.Pillar().Get(a.Key); ok {
		return execution.Lend(ctx, found), nil
	}
	return value.NewMap(), nil
}

func pillarKeys(_ context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	lookup.DelimiterArg
}) ([]any, error) {
	found, exists := pyval.Traverse(env.Pillar(), a.Key, a.Delimiter)
	if !exists {
		return nil, missingPillarKey(a.Key)
	}
	entries, isMap := found.(*value.Map)
	if !isMap {
		return nil, fmt.Errorf("Pillar value in key %s is not a dict", a.Key)
	}
	return append([]any{}, entries.Keys()...), nil
}

func pillarFilterBy(_ context.Context, env *execution.Env, a struct {
	Table  *value.Map `arg:"lookup_dict,required"`
	Pillar string     `arg:"pillar,required"`
	lookup.FilterArgs
}) (any, error) {
	return a.Filter(a.Table, env.Pillar(), a.Pillar)
}

func pillarFileExists(_ context.Context, env *execution.Env, a struct {
	Path    string `arg:"path,required"`
	Saltenv string `arg:"saltenv"`
}) (bool, error) {
	for _, root := range env.Config().PillarRoots {
		for _, dir := range root.Dirs {
			info, err := os.Stat(filepath.Join(dir, a.Path))
			if err == nil && info.Mode().IsRegular() && cmp.Or(a.Saltenv, root.Env) == root.Env {
				return true, nil
			}
		}
	}
	return false, nil
}
