// Package slsutil holds functions for templates.
//
// Functions that merge in place change the map that they are given; the template then sees the change.
package slsutil

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/serializer"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the slsutil.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("slsutil.update", "Merge upd into dest recursively, in place, and return dest.", update).AsLookup(),
		function.New("slsutil.merge", "Return two mappings merged by a strategy: recurse, overwrite, list or aggregate.", merge).AsLookup(),
		function.New("slsutil.merge_all", "Return a list of mappings merged in order.", mergeAll).AsLookup(),
		function.New("slsutil.renderer", "Render a file or a string through a renderer pipeline.", renderer),
		function.New("slsutil.serialize", "Write a value as json or yaml.", serialize).AsLookup(),
		function.New("slsutil.deserialize", "Read json or yaml text.", deserialize).AsLookup(),
		function.New("slsutil.banner", "Return a comment block saying that Salt manages a file.", banner).AsLookup(),
		function.New("slsutil.boolstr", "Return one of two strings, by the truth of a value.", boolString).AsLookup(),
		function.New("slsutil.file_exists", "Tell whether the state tree has a file.", exists(true, false)),
		function.New("slsutil.dir_exists", "Tell whether the state tree has a folder.", exists(false, true)),
		function.New("slsutil.path_exists", "Tell whether the state tree has a file or folder.", exists(true, true)),
		function.New("slsutil.findup", "Find the nearest of some files in a folder of the state tree or above it.", findUp),
	}
}

type rendererArgs struct {
	Path     string     `arg:"path"`
	Text     string     `arg:"string"`
	Pipeline string     `arg:"default_renderer" default:"jinja|yaml"`
	Extra    *value.Map `arg:"**kwargs"`
}

func renderer(ctx context.Context, env *execution.Env, a rendererArgs) (any, error) {
	if a.Path == "" && a.Text == "" {
		return nil, function.BadArguments("Must pass either path or string")
	} else if a.Path != "" && a.Text != "" {
		return nil, function.BadArguments("Must not pass both path and string")
	}
	src := render.Source{Content: []byte(a.Text), Pipeline: a.Pipeline, Vars: a.Extra}
	src.Saltenv, _ = a.Extra.At("saltenv").(string)
	src.SLS, _ = a.Extra.At("sls").(string)
	if variables, ok := a.Extra.At("context").(*value.Map); ok {
		src.Vars = pyval.Merge(a.Extra, variables, "overwrite", false)
	}
	if a.Path != "" {
		var err error
		if src.LocalPath, err = env.Files().CacheFile(ctx, a.Path, src.Saltenv); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if err != nil {
			// Formulas read optional files this way, and count on Salt's empty answer.
			slog.Error("Template does not exist: " + a.Path)
			return value.NewMap(), nil
		}
		if src.Content, err = env.Files().Read(ctx, src.LocalPath, src.Saltenv); err != nil {
			return nil, err
		}
		src.Path, _, _ = fileclient.ParseURL(a.Path, src.Saltenv) // Only a salt:// URL has one.
	}
	return render.For(env).Data(ctx, src)
}

type serializeArgs struct {
	Format  string     `arg:"serializer,required"`
	Value   any        `arg:"obj,required"`
	Options *value.Map `arg:"**mod_kwargs"`
}

func serialize(_ context.Context, _ *execution.Env, a serializeArgs) (string, error) {
	for _, name := range a.Options.Keys() {
		if strings.HasPrefix(pyval.Str(name), "__") {
			a.Options.Delete(name)
		}
	}
	return serializer.Serialize(a.Format, a.Value, a.Options)
}

type deserializeArgs struct {
	Format string `arg:"serializer,required"`
	Text   string `arg:"stream_or_string,required"`
}

func deserialize(_ context.Context, _ *execution.Env, a deserializeArgs) (any, error) {
	return serializer.Deserialize(a.Format, []byte(a.Text), "")
}

type boolStringArgs struct {
	Value bool `arg:"value,required"`
	True  any  `arg:"true" default:"\"true\""`
	False any  `arg:"false" default:"\"false\""`
}

func boolString(_ context.Context, _ *execution.Env, a boolStringArgs) (any, error) {
	if a.Value {
		return a.True, nil
	}
	return a.False, nil
}

type existsArgs struct {
	Path    string `arg:"path,required"`
	Saltenv string `arg:"saltenv" default:"base"`
}

func exists(asFile, asFolder bool) func(context.Context, *execution.Env, existsArgs) (bool, error) {
	return func(ctx context.Context, env *execution.Env, a existsArgs) (bool, error) {
		var names []string
		var err error
		if asFile {
			names, err = env.Files().List(ctx, a.Saltenv, "")
		}
		if asFolder && err == nil && !slices.Contains(names, a.Path) {
			names, err = env.Files().Dirs(ctx, a.Saltenv, "")
		}
		return slices.Contains(names, a.Path), err
	}
}

type findUpArgs struct {
	Start   string   `arg:"startpath,required"`
	Names   []string `arg:"filenames,required"`
	Saltenv string   `arg:"saltenv" default:"base"`
}

func findUp(ctx context.Context, env *execution.Env, a findUpArgs) (string, error) {
	env = env.WithFiles(env.Files().Snapshot())
	has := func(name string) (bool, error) { return exists(true, true)(ctx, env, existsArgs{name, a.Saltenv}) }
	folder := path.Clean(a.Start)
	if found, err := has(folder); err != nil {
		return "", err
	} else if !found && folder != "." {
		return "", function.BadArguments("Starting path not found in the state tree: %s", folder)
	}
	for ; ; folder = path.Dir(folder) {
		for _, name := range a.Names {
			if found, err := has(path.Join(folder, name)); found || err != nil {
				return path.Join(folder, name), err
			}
		}
		if folder == path.Dir(folder) {
			return "", errors.New("File pattern(s) not found in path ancestry")
		}
	}
}
