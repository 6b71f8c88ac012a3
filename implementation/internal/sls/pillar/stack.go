package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// stackSource is the ext_pillar stack: each configuration file is a template that lists YAML templates, and each of
// those sees what the earlier ones gave as the variable stack.
func (j *job) stackSource(ctx context.Context, call SourceCall) (*value.Map, error) {
	configs, err := j.stackConfigs(call)
	stack := value.NewMap()
	for _, config := range configs {
		if info, missing := os.Stat(config); err == nil && missing == nil && info.Mode().IsRegular() {
			stack, err = j.stackUp(ctx, config, stack, call)
		}
	}
	if err != nil {
		if j.cfg.PillarSafeRenderError.Off {
			return nil, err
		}
		slog.Error("The ext_pillar stack failed: "+err.Error(), "minion", j.MinionID)
		return nil, errors.New("please see the master's log for details")
	}
	return stack, nil
}

// stackConfigs lists the configuration files: those given, or those that a grain, pillar value or option selects.
func (j *job) stackConfigs(call SourceCall) (configs []string, err error) {
	args := call.arguments()
	if err := function.Convert(args.Positional, &configs); err != nil {
		return nil, err
	}
	env := cmp.Or(j.Pillarenv, j.Saltenv, "base")
	if !filepath.IsLocal(env) {
		return nil, fmt.Errorf("%q cannot be the name of an environment", env)
	}
	for selector, choices := range args.Keywords.All() {
		kind, key, _ := strings.Cut(pyval.Str(selector), ":")
		data := map[string]*value.Map{"pillar": call.Pillar, "grains": j.Grains, "opts": j.withIdentity(j.cfg.Opts)}[kind]
		table, isMap := choices.(*value.Map)
		if data == nil || !isMap {
			return nil, fmt.Errorf("%s must start with pillar:, grains: or opts:, and hold a mapping", pyval.Repr(selector))
		}
		found, _ := pyval.Traverse(data, key, ":")
		chosen := table.At(found)
		if found == env && table.Has(anyEnv) {
			chosen = table.At(anyEnv)
		}
		var more []string
		if err := function.Convert(chosen, &more); err != nil {
			return nil, err
		}
		for _, config := range more {
			configs = append(configs, strings.ReplaceAll(config, anyEnv, env))
		}
	}
	return configs, nil
}

func (j *job) stackUp(ctx context.Context, config string, stack *value.Map, call SourceCall) (*value.Map, error) {
	folder := filepath.Dir(config)
	tree := Folders("base", []string{folder}, j.cfg.SymlinkRoots...)
	renderer := j.newRenderer(tree)
	renderer.Pillar = call.Pillar
	expand := func(file string) (string, error) {
		name, _ := filepath.Rel(folder, file)
		content, err := tree.Load(ctx, name, "base") // confined, since names are built from grains
		if err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		text, err := renderer.Data(ctx, render.Source{
			Path: name, Content: append([]byte("{##}"), content...), Pipeline: "jinja", Lenient: true,
			Vars: value.NewMap("stack", stack, "ymlpath", file, "minion_id", j.MinionID, "pillarenv", pyval.TextOrNone(j.Pillarenv)),
			Aliases: map[string]any{
				"__salt__": "salt", "__grains__": "grains", "__opts__": "opts", "__stack__": value.NewMap("cfg_path", config),
			},
		})
		return pyval.Str(text), err
	}
	listing, err := expand(config)
	if err != nil {
		return nil, err
	}
	for _, pattern := range stackEntries(listing) {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(folder, pattern)
		}
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			if strings.HasPrefix(filepath.Base(file), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") {
				continue
			}
			text, err := expand(file)
			if err != nil {
				return nil, err
			}
			data, err := yamldoc.Load([]byte(text), file)
			if layer, ok := data.(*value.Map); ok {
				stack, err = stackMaps(stack, layer)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return stack, nil
}

// stackEntries reads a configuration, which is a YAML list or has a pattern on each line.
func stackEntries(text string) (entries []string) {
	parsed, _ := yamldoc.Load([]byte(text), "")
	if _, isList := parsed.([]any); !isList || function.Convert(parsed, &entries) != nil {
		entries = strings.Split(text, "\n")
	}
	return slices.DeleteFunc(entries, func(entry string) bool { return strings.TrimSpace(entry) == "" })
}

// strategyKey names, in a mapping or in a list's first item, how that is merged.
const strategyKey = "__"

// takeStrategy parts a collection from its strategy.
func takeStrategy(v any) (rest any, strategy string, err error) {
	var named any = "merge-last"
	switch collection := v.(type) {
	case *value.Map:
		if collection.Has(strategyKey) {
			named = collection.At(strategyKey)
			collection.Delete(strategyKey)
		}
	case []any:
		if len(collection) > 0 {
			if first, _ := collection[0].(*value.Map); first.Has(strategyKey) {
				named, v = first.At(strategyKey), collection[1:]
			}
		}
	}
	if !pyval.Contains([]any{"overwrite", "merge-first", "merge-last", "remove"}, named) {
		err = fmt.Errorf("the strategy %s is none of overwrite, merge-first, merge-last and remove", pyval.Repr(named))
	}
	return v, pyval.Str(named), err
}

func withoutStrategies(v any) any {
	v, _, _ = takeStrategy(v)
	if m, ok := v.(*value.Map); ok {
		for key, item := range m.All() {
			m.Set(key, withoutStrategies(item))
		}
	}
	return v
}

func stackMaps(under, over *value.Map) (*value.Map, error) {
	merged, err := stackValues(under, over)
	m, _ := merged.(*value.Map)
	return m, err
}

func stackValues(under, over any) (any, error) {
	if pyval.TypeName(under) != pyval.TypeName(over) {
		return withoutStrategies(over), nil
	}
	over, strategy, err := takeStrategy(over)
	if err != nil || strategy == "overwrite" {
		return withoutStrategies(over), err
	}
	switch under := under.(type) {
	case []any:
		switch strategy {
		case "remove":
			return slices.DeleteFunc(slices.Clone(under), func(item any) bool { return pyval.Contains(over.([]any), item) }), nil
		case "merge-first":
			return slices.Concat(over.([]any), under), nil
		}
		return slices.Concat(under, over.([]any)), nil
	case *value.Map:
		for key, item := range over.(*value.Map).All() {
			old, present := under.Get(key)
			switch {
			case strategy == "remove":
				under.Delete(key)
				continue
			case !present:
				item = withoutStrategies(item)
			case strategy == "merge-first":
				item, err = stackValues(withoutStrategies(item), old)
			default:
				item, err = stackValues(old, item)
			}
			if err != nil {
				return nil, err
			}
			under.Set(key, item)
		}
		return under, nil
	}
	return over, nil
}
