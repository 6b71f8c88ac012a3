// Package config looks options up in the configuration, the grains and the pillar.
package config

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/lookup"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the config.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("config.get", "Look a path up in the configuration, the grains, the pillar and the master's options, in turn.", configGet).AsLookup(),
		function.New("config.option", "Like config.get, for one top-level name or a wildcard.", configOption).AsLookup(),
		function.New("config.merge", "Combine an option's maps or lists from the configuration and the pillar.", configMerge).AsLookup(),
		execution.Getter("config.items", "Return the whole configuration.", func(env *execution.Env) *value.Map { return env.Opts().Clone() }).AsLookup(),
		function.New("config.dot_vals", "Return the options whose names start with a prefix and a dot.", configDotValues).AsLookup(),
		function.New("config.backup_mode", "Return the given backup mode, or the configured one.", configBackupMode).AsLookup(),
		execution.Plain("config.manage_mode", "Write a file mode as four octal digits.", configManageMode).AsLookup(),
		execution.Plain("config.valid_fileproto", "Return whether Salt knows a URL's scheme.", configValidScheme).AsLookup(),
	}
}

// omissions say which sources a lookup leaves out.
type omissions struct{ opts, grains, pillar, master bool }

// sources returns the rest, in falling precedence. path lets the configuration's copy be skipped when it cannot help.
func (omit omissions) sources(env *execution.Env, path, delimiter string) []*value.Map {
	var sources []*value.Map
	if first, _, _ := strings.Cut(path, cmp.Or(delimiter, ":")); !omit.opts {
		if setting, ok := env.LookupOption(first); ok && first != "grains" && first != "pillar" {
			sources = append(sources, value.NewMap(first, setting))
		} else if path == "" || first == "grains" || first == "pillar" {
			sources = append(sources, env.Opts())
		}
	}
	if !omit.grains {
		sources = append(sources, env.Grains())
	}
	if !omit.pillar {
		sources = append(sources, env.Pillar())
	}
	if master, ok := env.Pillar().At("master").(*value.Map); ok && !omit.master {
		sources = append(sources, master)
	}
	return append(sources, fallbacks())
}

// fallbacks are the settings of modules that Salt gives when nothing else has them.
var fallbacks = sync.OnceValue(func() *value.Map {
	return value.NewMap("hosts.file", "/etc/hosts", "aliases.file", "/etc/aliases", "ca.cert_base_path", "/etc/pki")
})

func configGet(ctx context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	Default any `arg:"default" default:""`
	lookup.DelimiterArg
	Merge      string `arg:"merge"`
	OmitOpts   bool   `arg:"omit_opts"`
	OmitPillar bool   `arg:"omit_pillar"`
	OmitMaster bool   `arg:"omit_master"`
	OmitGrains bool   `arg:"omit_grains"`
}) (any, error) {
	omit := omissions{opts: a.OmitOpts, grains: a.OmitGrains, pillar: a.OmitPillar, master: a.OmitMaster}
	sources := omit.sources(env, a.Key, a.Delimiter)
	if a.Merge != "" {
		if a.Merge != "overwrite" {
			a.Merge = "recurse"
		}
		merged := value.NewMap()
		for _, source := range slices.Backward(sources) {
			merged = pyval.MergeInto(merged, source.Clone(), a.Merge, env.Settings().PillarMergeLists)
		}
		sources = []*value.Map{merged}
	}
	for _, source := range sources {
		if found, ok := pyval.Traverse(source, a.Key, a.Delimiter); ok {
			return env.SDB().Resolve(ctx, execution.Lend(ctx, found))
		}
	}
	return a.Default, nil
}

func configOption(ctx context.Context, env *execution.Env, a struct {
	Name       string `arg:"value,required"`
	Default    any    `arg:"default"`
	OmitOpts   bool   `arg:"omit_opts"`
	OmitGrains bool   `arg:"omit_grains"`
	OmitPillar bool   `arg:"omit_pillar"`
	OmitMaster bool   `arg:"omit_master"`
	OmitAll    bool   `arg:"omit_all"`
	Wildcard   bool   `arg:"wildcard"`
}) (any, error) {
	var sources []*value.Map
	if !a.OmitAll {
		sources = omissions{a.OmitOpts, a.OmitGrains, a.OmitPillar, a.OmitMaster}.sources(env, "", "")
	}
	matches := matching(ctx, sources, func(name string) bool { return name == a.Name || a.Wildcard && pyval.Fnmatch(name, a.Name) })
	switch {
	case matches.Len() == 0 && a.Default != nil:
		return a.Default, nil
	case a.Wildcard:
		return matches, nil
	case matches.Len() == 0:
		return "", nil
	}
	return matches.At(a.Name), nil
}

// matching collects the top-level entries with wanted names; the first source to have one wins.
func matching(ctx context.Context, sources []*value.Map, wanted func(string) bool) *value.Map {
	matches := value.NewMap()
	for _, source := range sources {
		for name, setting := range source.All() {
			if wanted(pyval.Str(name)) && !matches.Has(name) {
				matches.Set(name, execution.Lend(ctx, setting))
			}
		}
	}
	return matches
}

func configMerge(_ context.Context, env *execution.Env, a struct {
	Name       string `arg:"value,required"`
	Default    any    `arg:"default" default:""`
	OmitOpts   bool   `arg:"omit_opts"`
	OmitMaster bool   `arg:"omit_master"`
	OmitPillar bool   `arg:"omit_pillar"`
}) (any, error) {
	var merged any
	for _, source := range (omissions{a.OmitOpts, true, a.OmitPillar, a.OmitMaster}).sources(env, "", "") {
		setting := value.Clone(source.At(a.Name))
		switch have := merged.(type) {
		case nil:
			merged = setting
		case []any:
			more, _ := setting.([]any)
			merged = append(have, more...)
		case *value.Map:
			if more, ok := setting.(*value.Map); ok {
				merged = pyval.MergeInto(more, have, "overwrite", false)
			}
		}
	}
	if merged == nil {
		return a.Default, nil
	}
	return merged, nil
}

func configDotValues(ctx context.Context, env *execution.Env, a struct {
	Prefix string `arg:"value,required"`
}) (*value.Map, error) {
	sources := omissions{grains: true, pillar: true}.sources(env, "", "")
	return matching(ctx, sources[:len(sources)-1], func(name string) bool { return strings.HasPrefix(name, a.Prefix+".") }), nil
}

func configBackupMode(ctx context.Context, env *execution.Env, a struct {
	Backup string `arg:"backup" default:""`
}) (any, error) {
	if a.Backup != "" {
		return a.Backup, nil
	}
	return env.Call(ctx, "config.option", function.Positional("backup_mode"))
}

func configManageMode(a struct {
	Mode *string `arg:"mode,required"`
}) (any, error) {
	if a.Mode == nil {
		return nil, nil
	}
	return fmt.Sprintf("%04s", strings.TrimLeft(strings.Trim(*a.Mode, `"'`), "0o")), nil
}

func configValidScheme(a struct {
	URI string `arg:"uri,required"`
}) (bool, error) {
	scheme, _, found := strings.Cut(a.URI, ":")
	return found && slices.Contains([]string{"salt", "file", "http", "https", "ftp", "swift", "s3"}, scheme), nil
}
