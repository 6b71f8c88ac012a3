package pillar

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// MaxIncludeDepth is how long a chain of includes may be.
const MaxIncludeDepth = 100

// find reads name.sls, or else name/init.sls.
func (j *job) find(ctx context.Context, id slsID) (render.Source, error) {
	stem := strings.ReplaceAll(id.name, ".", "/")
	for _, file := range []string{stem + ".sls", stem + "/init.sls"} {
		if content, err := j.tree.Load(ctx, file, id.env); !errors.Is(err, fs.ErrNotExist) {
			return render.Source{Path: file, Content: content, Saltenv: id.env, SLS: id.name}, err
		}
	}
	return render.Source{}, fmt.Errorf("%s.sls: %w", stem, fs.ErrNotExist)
}

// expand resolves a wildcard to the names that it matches. Any other name, and a wildcard without a match,
// stands for itself.
func (j *job) expand(ctx context.Context, id slsID) []string {
	if id.env != "base" && !slices.Contains(j.tree.Envs(), id.env) {
		j.failf("No matching pillar environment for environment '%s' found", id.env)
		return nil
	}
	var names []string
	if pyval.HasGlob(id.name) {
		for _, name := range j.available(ctx, id.env) {
			if pyval.Fnmatch(name, id.name) {
				names = append(names, name)
			}
		}
	}
	if names == nil {
		return []string{id.name}
	}
	return names
}

func (j *job) available(ctx context.Context, env string) []string {
	if names, ok := j.listings[env]; ok {
		return names
	}
	files, err := j.tree.List(ctx, env)
	if err != nil {
		j.failf("Listing the pillar environment '%s' failed: %v", env, err)
	}
	var names []string
	for _, file := range files {
		if stem, ok := strings.CutSuffix(file, ".sls"); ok {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	if j.listings == nil {
		j.listings = map[string][]string{}
	}
	j.listings[env] = slices.Compact(names)
	return j.listings[env]
}

// sls renders a file and merges in what it includes. The caller owns the result, which is nil on failure.
func (j *job) sls(ctx context.Context, id slsID, defaults *value.Map, depth int) *value.Map {
	src, err := j.find(ctx, id)
	if errors.Is(err, fs.ErrNotExist) {
		if !j.optional[id] && slices.Contains(j.tree.Envs(), id.env) {
			j.failf("Specified SLS '%s' in environment '%s' is not available on the salt master", id.name, id.env)
		}
		return nil
	}
	j.rendered[id] = nil
	var result any
	if err == nil {
		src.Vars = defaults
		result, err = j.renderer.Data(ctx, src)
	}
	if err != nil {
		j.failRendering("Rendering SLS '"+id.name+"' failed", err)
		return nil
	}
	data, ok := result.(*value.Map)
	if !ok {
		j.failf("SLS '%s' does not render to a dictionary", id.name)
		return nil
	}
	listed, hasIncludes := data.Get("include")
	includes, ok := listed.([]any)
	if hasIncludes && !ok {
		j.failf("Include Declaration in SLS '%s' is not formed as a list", id.name)
	} else {
		data.Delete("include")
	}
	j.rendered[id] = clone(data)
	if len(includes) == 0 {
		return data
	}
	if depth >= MaxIncludeDepth {
		j.failf("SLS '%s' is included more deeply than the limit of %d files", id.name, MaxIncludeDepth)
		return nil
	}
	layers := j.included(ctx, src, includes, depth+1)
	if j.cfg.PillarIncludesOverrideSLS {
		layers = slices.Insert(layers, 0, data)
	} else {
		layers = append(layers, data)
	}
	merged := value.NewMap()
	for _, layer := range layers {
		merged = j.merge(merged, layer)
	}
	return merged
}

// included returns the data of each file that parent includes. As in Salt, a file that has rendered before gives
// what it gave then, which also ends cycles, and defaults carry over to the plain names that follow them.
func (j *job) included(ctx context.Context, parent render.Source, includes []any, depth int) []*value.Map {
	var layers []*value.Map
	defaults := parent.Vars
	for _, include := range includes {
		key := ""
		if entry, ok := include.(*value.Map); ok && entry.Len() > 0 {
			include = entry.Keys()[0]
			options, ok := entry.At(include).(*value.Map)
			if !ok {
				j.failf("Include of '%s' in SLS '%s' must hold a mapping with defaults or key", pyval.Str(include), parent.SLS)
				continue
			}
			defaults, _ = options.At("defaults").(*value.Map)
			if pyval.Truthy(options.At("key")) {
				key = pyval.Str(options.At("key"))
			}
		}
		for _, name := range j.includedNames(ctx, pyval.Str(include), parent) {
			id := slsID{parent.Saltenv, name}
			data, seen := j.rendered[id]
			if seen {
				data = clone(data)
			} else {
				data = j.sls(ctx, id, defaults, depth)
			}
			if data != nil && data.Len() > 0 {
				layers = append(layers, nestUnder(key, data))
			}
		}
	}
	return layers
}

// includedNames expands an include. As in Salt, .name also takes a top-level file of that name, and takes it first.
func (j *job) includedNames(ctx context.Context, include string, parent render.Source) []string {
	absolute, bare := resolve(include, parent), resolve(strings.TrimLeft(include, "."), parent)
	names := j.expand(ctx, slsID{parent.Saltenv, absolute})
	if bare == absolute || names == nil {
		return names
	}
	existing := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, err := j.find(ctx, slsID{parent.Saltenv, name})
			return errors.Is(err, fs.ErrNotExist)
		})
	}
	if twins := existing(j.expand(ctx, slsID{parent.Saltenv, bare})); len(twins) > 0 {
		return append(twins, existing(names)...)
	}
	return names
}

// resolve makes an include such as .sibling or ..uncle absolute.
func resolve(name string, parent render.Source) string {
	rest := strings.TrimLeft(name, ".")
	levels := len(name) - len(rest)
	rest = strings.ReplaceAll(rest, "/", ".")
	if levels == 0 {
		return rest
	}
	folders := strings.Split(parent.Path, "/")
	return strings.Join(append(folders[:max(len(folders)-levels, 0)], rest), ".")
}

func nestUnder(key string, data *value.Map) *value.Map {
	if key != "" {
		for _, part := range slices.Backward(strings.Split(key, ":")) {
			data = value.NewMap(part, data)
		}
	}
	return data
}

// failRendering keeps the details, which quote the file and so other minions' secrets, in the log.
func (j *job) failRendering(summary string, err error) {
	if j.cfg.PillarSafeRenderError.Off {
		j.failf("%s, render error:\n%v", summary, err)
		return
	}
	slog.Error(fmt.Sprintf("%s, render error:\n%v", summary, err), "minion", j.MinionID)
	j.errors = append(j.errors, summary+". Please see master log for details.")
}
