package grains

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	coregrains "github.com/saltsim/saltsim/implementation/internal/minion/grains"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/lookup"
	"github.com/saltsim/saltsim/implementation/value"
)

// grainsFile keeps concurrent jobs from losing each other's changes.
var grainsFile sync.Mutex

func editing() []*execution.Func {
	return []*execution.Func{
		function.New("grains.setvals", "Store several grains in the grains file.", grainsSetValues),
		function.New("grains.setval", "Store one grain in the grains file.", grainsSetValue),
		function.New("grains.set", "Store a value at a path among the grains.", grainsSet),
		function.New("grains.append", "Add a value to a list among the grains.", grainsAppend),
		function.New("grains.remove", "Take a value out of a list among the grains.", grainsRemove),
		function.New("grains.delval", "Set a grain to None, or with destructive remove it.", grainsDeleteValue),
		function.New("grains.delkey", "Remove a grain.", grainsDeleteKey),
	}
}

type storeArgs struct {
	Destructive   bool `arg:"destructive"`
	RefreshPillar bool `arg:"refresh_pillar" default:"true"`
}

// store saves top-level grains. With Destructive, None removes one.
func (a storeArgs) store(ctx context.Context, env *execution.Env, changes *value.Map) (*value.Map, error) {
	apply := func(target *value.Map) *value.Map {
		for name, v := range changes.Clone().All() {
			target.Set(name, v)
			if v == nil && a.Destructive {
				target.Delete(name)
			}
		}
		return target
	}
	grainsFile.Lock()
	saved, err := coregrains.ReadFile(env.Config())
	if err == nil {
		err = coregrains.WriteFile(env.Config(), apply(saved))
	}
	grainsFile.Unlock()
	if err != nil {
		return nil, err
	}

	before, what := env.Grains(), execution.RefreshGrains
	if a.RefreshPillar && !env.Config().LocalFiles() {
		what = execution.RefreshPillar
	}
	if err := env.Refresh(ctx, what); err != nil {
		slog.Warn("The grains were saved, but the minion could not refresh", "error", err)
	}
	// The job sees its own change even where the configuration's grains hide it from later ones.
	env.SetGrains(apply(before.Clone()))
	return changes, nil
}

func grainsSetValues(ctx context.Context, env *execution.Env, a struct {
	Grains *value.Map `arg:"grains,required"`
	storeArgs
}) (*value.Map, error) {
	if a.Grains == nil {
		return nil, function.BadArguments("setvals grains must be a dictionary.")
	}
	return a.store(ctx, env, a.Grains)
}

type keyValueArgs struct {
	lookup.KeyArg
	Value any `arg:"val,required"`
}

func grainsSetValue(ctx context.Context, env *execution.Env, a struct {
	keyValueArgs
	storeArgs
}) (*value.Map, error) {
	return a.store(ctx, env, value.NewMap(a.Key, a.Value))
}

func grainsAppend(ctx context.Context, env *execution.Env, a struct {
	keyValueArgs
	Convert bool `arg:"convert"`
	lookup.DelimiterArg
}) (any, error) {
	existing := lookup.Find(ctx, env.Grains(), a.Key, a.Delimiter, []any{})
	list, isList := existing.([]any)
	switch {
	case !isList && !a.Convert:
		return fmt.Sprintf("The key %s is not a valid list", a.Key), nil
	case !isList && existing != nil:
		list = []any{existing}
	}
	if pyval.Contains(list, a.Value) {
		return fmt.Sprintf("The val %s was already in the list %s", pyval.Str(a.Value), a.Key), nil
	}
	more, isList := a.Value.([]any)
	if !isList {
		more = []any{a.Value}
	}
	return setArgs{KeyArg: a.KeyArg, Value: append(list, more...), DelimiterArg: a.DelimiterArg}.place(ctx, env)
}

func grainsRemove(ctx context.Context, env *execution.Env, a struct {
	keyValueArgs
	lookup.DelimiterArg
}) (any, error) {
	list, isList := lookup.Find(ctx, env.Grains(), a.Key, a.Delimiter, []any{}).([]any)
	if !isList {
		return fmt.Sprintf("The key %s is not a valid list", a.Key), nil
	}
	i := slices.IndexFunc(list, func(item any) bool { return pyval.Equal(item, a.Value) })
	if i < 0 {
		return fmt.Sprintf("The val %s was not in the list %s", pyval.Str(a.Value), a.Key), nil
	}
	return setArgs{KeyArg: a.KeyArg, Value: slices.Delete(list, i, i+1), DelimiterArg: a.DelimiterArg}.place(ctx, env)
}

type setArgs struct {
	lookup.KeyArg
	Value       any  `arg:"val" default:""`
	Force       bool `arg:"force"`
	Destructive bool `arg:"destructive"`
	lookup.DelimiterArg
}

const useForce = " Use 'force=True' to overwrite."

func grainsSet(ctx context.Context, env *execution.Env, a setArgs) (*value.Map, error) {
	outcome := func(result bool, comment string, changes *value.Map) (*value.Map, error) {
		return value.NewMap("comment", comment, "changes", changes, "result", result), nil
	}
	existing, exists := pyval.Traverse(env.Grains(), a.Key, a.Delimiter)
	guarded := existing != nil && !a.Force
	switch {
	case exists && pyval.Equal(existing, a.Value) && (a.Value != nil || !a.Destructive):
		return outcome(true, "Grain is already set", value.NewMap())
	case guarded && isCollection(existing):
		return outcome(false, "The key '"+a.Key+"' exists but is a dict or a list."+useForce, value.NewMap())
	case guarded && isCollection(a.Value):
		return outcome(false, "The key '"+a.Key+"' exists and the given value is a dict or a list."+useForce, value.NewMap())
	}
	changes, err := a.place(ctx, env)
	if err != nil {
		return outcome(false, err.Error(), value.NewMap())
	}
	return outcome(true, "", changes)
}

func isCollection(v any) bool {
	switch v.(type) {
	case []any, *value.Map:
		return true
	}
	return false
}

// place puts the value at its path, rebuilding each container from the innermost out, and stores the outermost.
func (a setArgs) place(ctx context.Context, env *execution.Env) (*value.Map, error) {
	delimiter := cmp.Or(a.Delimiter, ":")
	steps, inner := strings.Split(a.Key, delimiter), a.Value
	for depth := len(steps) - 1; depth > 0; depth-- {
		path, step := strings.Join(steps[:depth], delimiter), steps[depth]
		switch container := lookup.Find(ctx, env.Grains(), path, delimiter, value.NewMap()).(type) {
		case *value.Map:
			container.Set(step, inner)
			if inner == nil && a.Destructive {
				container.Delete(step)
			}
			inner = container
		case []any:
			inner = placeInList(container, step, inner)
		default:
			if container != step && !a.Force {
				return nil, fmt.Errorf("The key '%s' value is '%s', which is different from the provided key '%s'.%s",
					path, pyval.Str(container), step, useForce)
			}
			inner = value.NewMap(step, inner)
		}
	}
	return storeArgs{Destructive: a.Destructive, RefreshPillar: true}.store(ctx, env, value.NewMap(steps[0], inner))
}

func placeInList(list []any, key string, v any) []any {
	for i, item := range list {
		if entry, ok := item.(*value.Map); ok && entry.Has(key) {
			entry.Set(key, v)
			return list
		} else if item == any(key) {
			list[i] = value.NewMap(key, v)
			return list
		}
	}
	return append(list, value.NewMap(key, v))
}

func grainsDeleteValue(ctx context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	Destructive bool `arg:"destructive"`
	Force       bool `arg:"force"`
}) (*value.Map, error) {
	return grainsSet(ctx, env, setArgs{KeyArg: a.KeyArg, Destructive: a.Destructive, Force: a.Force})
}

func grainsDeleteKey(ctx context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	Force bool `arg:"force"`
}) (*value.Map, error) {
	return grainsSet(ctx, env, setArgs{KeyArg: a.KeyArg, Destructive: true, Force: a.Force})
}
