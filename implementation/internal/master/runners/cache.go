package runners

import (
	"context"
	"errors"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

type targetArgs struct {
	Target any    `arg:"tgt,required"`
	Type   string `arg:"tgt_type" default:"glob"`
}

type mineFunctionArgs struct {
	targetArgs
	Function string `arg:"clear_mine_func_flag,required"`
}

type mineGetArgs struct {
	Target    any                `arg:"tgt,required"`
	Functions function.CommaList `arg:"fun,required"`
	Type      string             `arg:"tgt_type" default:"glob"`
}

type mineUpdateArgs struct {
	targetArgs
	Clear     bool       `arg:"clear"`
	Functions *value.Map `arg:"mine_functions"`
}

func cacheRunners() []*runner {
	return []*runner{
		cacheReader("cache.grains", "Return the cached grains of minions.", func(cache *minioncache.Cache, id string) *value.Map {
			data, _ := cache.Data(id)
			return data.Grains
		}),
		cacheReader("cache.pillar", "Return the cached pillar of minions.", func(cache *minioncache.Cache, id string) *value.Map {
			data, _ := cache.Data(id)
			return data.Pillar
		}),
		cacheReader("cache.mine", "Return the mine of minions.", (*minioncache.Cache).Mine),
		cacheCleaner("cache.clear_grains", "Drop the cached grains of minions.", clearGrains),
		cacheCleaner("cache.clear_pillar", "Drop the cached pillar of minions.", clearPillar),
		cacheCleaner("cache.clear_mine", "Empty the mine of minions.", (*minioncache.Cache).ClearMine),
		cacheCleaner("cache.clear_all", "Drop the cached grains, pillar and mine of minions.", func(cache *minioncache.Cache, id string) error {
			return errors.Join(clearGrains(cache, id), clearPillar(cache, id), cache.ClearMine(id))
		}),
		function.New("cache.clear_mine_func", "Drop one function from the mine of minions.",
			func(_ context.Context, e *env, a mineFunctionArgs) (bool, error) {
				return true, e.eachCached(a.targetArgs, func(cache *minioncache.Cache, id string) error {
					return cache.UpdateMine(id, func(mine *value.Map) { mine.Delete(a.Function) })
				})
			}),
		function.New("mine.get", "Return what minions have in the mine under a function, or under each of several.", readMine),
		function.New("mine.update", "Have minions refresh their mine.",
			func(ctx context.Context, e *env, a mineUpdateArgs) (*value.Map, error) {
				args := function.Args{}.With("clear", a.Clear)
				if a.Functions.Len() > 0 {
					args = args.With("mine_functions", a.Functions)
				}
				answers, err := e.ask(ctx, localclient.Job{Target: a.Target, TargetType: a.Type, Function: "mine.update", Args: args.Wire()})
				return localclient.Values(answers), err
			}),
	}
}

func (e *env) eachCached(a targetArgs, visit func(*minioncache.Cache, string) error) error {
	fleet := minioncache.OpenFleet(e.config)
	selection, err := fleet.Select(minioncache.Query{Target: a.Target, Type: a.Type, KnownOnly: true})
	for _, id := range selection.Minions {
		err = errors.Join(err, visit(fleet.Cache, id))
	}
	return err
}

func cacheReader(name, doc string, read func(*minioncache.Cache, string) *value.Map) *runner {
	return function.New(name, doc, func(_ context.Context, e *env, a targetArgs) (*value.Map, error) {
		found := value.NewMap()
		return found, e.eachCached(a, func(cache *minioncache.Cache, id string) error {
			found.Set(id, read(cache, id))
			return nil
		})
	})
}

func cacheCleaner(name, doc string, clean func(*minioncache.Cache, string) error) *runner {
	return function.New(name, doc, func(_ context.Context, e *env, a targetArgs) (bool, error) {
		return true, e.eachCached(a, clean)
	})
}

func clearGrains(cache *minioncache.Cache, id string) error {
	if data, known := cache.Data(id); known {
		return cache.SaveData(id, minioncache.Data{Pillar: data.Pillar})
	}
	return nil
}

func clearPillar(cache *minioncache.Cache, id string) error {
	if data, known := cache.Data(id); known {
		return cache.SaveData(id, minioncache.Data{Grains: data.Grains})
	}
	return nil
}

func readMine(_ context.Context, e *env, a mineGetArgs) (*value.Map, error) {
	query := minioncache.Query{Target: a.Target, Type: a.Type, KnownOnly: true}
	byFunction, err := minioncache.OpenFleet(e.config).ReadMine(query, a.Functions, "")
	if len(a.Functions) != 1 {
		return byFunction, err
	}
	byMinion, _ := byFunction.At(a.Functions[0]).(*value.Map)
	return byMinion.Clone(), err
}
