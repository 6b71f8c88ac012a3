// Package mine shares a minion's data with others through the master.
package mine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the mine.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("mine.update", "Run the functions of mine_functions and store their results in the mine.", mineUpdate),
		function.New("mine.send", "Run one function and store its result in the mine.", mineSend),
		function.New("mine.get", "Return what the targeted minions have stored under a name.", mineGet),
		function.New("mine.delete", "Remove one of this minion's entries from the mine.", mineDelete),
		function.New("mine.flush", "Remove all of this minion's entries from the mine.", mineFlush),
		function.New("mine.valid", "Return the entries of mine_functions whose functions exist.", mineValid),
	}
}

// A mineEntry says how one value of the mine is computed and who may read it.
type mineEntry struct {
	function string
	args     function.Args
	access   *value.Map
}

// parseMineEntry reads a map of keywords, or a list of arguments and such maps.
func parseMineEntry(name string, definition any) mineEntry {
	entry := mineEntry{function: name, args: function.Args{Keywords: value.NewMap()}, access: value.NewMap()}
	items, _ := definition.([]any)
	if keywords, ok := definition.(*value.Map); ok {
		items = []any{keywords}
	}
	for _, item := range items {
		keywords, ok := item.(*value.Map)
		if !ok {
			entry.args.Positional = append(entry.args.Positional, item)
			continue
		}
		for key, setting := range function.UserKeywords(keywords).All() {
			switch key {
			case "mine_function":
				entry.function = pyval.Str(setting)
			case "allow_tgt", "allow_tgt_type":
				if pyval.Truthy(setting) {
					entry.access.Set(key, setting)
				}
			default:
				entry.args.Keywords.Set(key, setting)
			}
		}
	}
	return entry
}

func (e mineEntry) compute(ctx context.Context, env *execution.Env) (any, error) {
	result, err := env.WithOwnRetcode().Call(ctx, e.function, e.args)
	if err != nil {
		slog.Error("A mine function failed", "function", e.function, "error", err)
		return nil, err
	}
	if !e.access.Has("allow_tgt") {
		return result, nil
	}
	return pyval.MergeInto(value.NewMap("__data__", result, "__saltmine_acl__", int64(1)), e.access, "overwrite", false), nil
}

func mineDefinitions(ctx context.Context, env *execution.Env, given any) (definitions *value.Map, err error) {
	if !pyval.Truthy(given) {
		given, err = env.Call(ctx, "config.merge", function.Positional("mine_functions", nil))
	}
	if definitions, ok := given.(*value.Map); ok {
		return definitions, err
	}
	definitions = value.NewMap()
	names, _ := given.([]any)
	for _, name := range names {
		definitions.Set(pyval.Str(name), nil)
	}
	return definitions, err
}

func mineUpdate(ctx context.Context, env *execution.Env, a struct {
	Clear       bool `arg:"clear"`
	Definitions any  `arg:"mine_functions"`
}) (any, error) {
	definitions, err := mineDefinitions(ctx, env, a.Definitions)
	if err != nil || definitions.Len() == 0 {
		return nil, err
	}
	data := value.NewMap()
	for name, definition := range definitions.All() {
		if result, err := parseMineEntry(pyval.Str(name), definition).compute(ctx, env); err == nil {
			data.Set(name, result)
		}
	}
	// Salt's masters fail on a _mine request with clear set, so clearing is a request of its own.
	if a.Clear {
		if _, err := mineFlush(ctx, env, function.NoArgs{}); err != nil {
			return nil, err
		}
	}
	return mineStore(ctx, env, data)
}

func mineSend(ctx context.Context, env *execution.Env, a struct {
	Name     string     `arg:"name,required"`
	Args     []any      `arg:"*args"`
	Keywords *value.Map `arg:"**kwargs"`
}) (bool, error) {
	entry := parseMineEntry(a.Name, a.Keywords)
	entry.args.Positional = a.Args
	result, err := entry.compute(ctx, env)
	if err != nil {
		return false, nil
	}
	return mineStore(ctx, env, value.NewMap(a.Name, result))
}

func mineStore(ctx context.Context, env *execution.Env, data *value.Map) (bool, error) {
	return changeMine(ctx, env, "_mine", value.NewMap("data", data, "clear", false), func(local *value.Map) *value.Map {
		return pyval.Merge(local, data, "overwrite", false)
	})
}

func mineDelete(ctx context.Context, env *execution.Env, a struct {
	Name string `arg:"fun,required"`
}) (bool, error) {
	return changeMine(ctx, env, "_mine_delete", value.NewMap("fun", a.Name), func(local *value.Map) *value.Map {
		local.Delete(a.Name)
		return local
	})
}

func mineFlush(ctx context.Context, env *execution.Env, _ function.NoArgs) (bool, error) {
	return changeMine(ctx, env, "_mine_flush", value.NewMap(), func(*value.Map) *value.Map { return value.NewMap() })
}

// changeMine sends a command to the master or, without one, edits the mine in Salt's local data store.
func changeMine(ctx context.Context, env *execution.Env, cmd string, load *value.Map, edit func(*value.Map) *value.Map) (bool, error) {
	if !env.Masterless() {
		_, err := env.Request(ctx, cmd, load)
		return err == nil, err
	}
	store, mine := readLocalMine(env)
	store.Set("mine_cache", edit(mine))
	packed, err := value.Pack(store, value.Modern)
	if err == nil {
		err = atomicfile.Write(localStorePath(env), packed, 0o600)
	}
	return err == nil, err
}

func localStorePath(env *execution.Env) string {
	return filepath.Join(env.Config().CacheDir, "datastore")
}

func readLocalMine(env *execution.Env) (store, mine *value.Map) {
	packed, _ := os.ReadFile(localStorePath(env))
	stored, _ := value.Unpack(packed) // a missing or damaged cache is an empty one
	store, _ = stored.(*value.Map)
	store = cmp.Or(store, value.NewMap())
	mine, _ = store.At("mine_cache").(*value.Map)
	return store, cmp.Or(mine, value.NewMap())
}

type mineGetArgs struct {
	Target        any    `arg:"tgt,required"`
	Names         any    `arg:"fun,required"`
	TargetType    string `arg:"tgt_type" default:"glob"`
	ExcludeMinion bool   `arg:"exclude_minion"`
}

func mineGet(ctx context.Context, env *execution.Env, a mineGetArgs) (found any, err error) {
	if env.Masterless() {
		found, err = localMineGet(ctx, env, a)
	} else {
		found, err = env.Request(ctx, "_mine_get", value.NewMap("tgt", a.Target, "fun", a.Names, "tgt_type", a.TargetType))
	}
	if byMinion, ok := found.(*value.Map); ok && a.ExcludeMinion {
		byMinion.Delete(env.ID())
	}
	return found, err
}

func localMineGet(ctx context.Context, env *execution.Env, a mineGetArgs) (any, error) {
	var names function.CommaList
	found := value.NewMap()
	targeted, err := env.Call(ctx, "match."+a.TargetType, function.Positional(a.Target))
	if err = errors.Join(err, names.Bind(a.Names)); err != nil || targeted != true {
		return found, err
	}
	_, mine := readLocalMine(env)
	_, isList := a.Names.([]any)
	for _, name := range names {
		stored, ok := mine.Get(name)
		if wrapper, isMap := stored.(*value.Map); isMap && wrapper.Has("__saltmine_acl__") {
			stored = wrapper.At("__data__")
		}
		if ok && (isList || len(names) > 1) {
			found.Set(name, value.NewMap(env.ID(), stored))
		} else if ok {
			found.Set(env.ID(), stored)
		}
	}
	return found, nil
}

func mineValid(ctx context.Context, env *execution.Env, _ function.NoArgs) (any, error) {
	definitions, err := mineDefinitions(ctx, env, nil)
	if err != nil || definitions.Len() == 0 {
		return nil, err
	}
	valid := value.NewMap()
	for name, definition := range definitions.All() {
		entry := parseMineEntry(pyval.Str(name), definition)
		if entry.function != name {
			arguments := append([]any{}, entry.args.Positional...)
			for key, setting := range entry.args.Keywords.All() {
				arguments = append(arguments, value.NewMap(key, setting))
			}
			definition = value.NewMap(entry.function, arguments)
		}
		if env.Functions().Has(entry.function) {
			valid.Set(name, definition)
		}
	}
	return valid, nil
}
