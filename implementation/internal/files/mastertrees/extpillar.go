package mastertrees

import (
	"context"
	"errors"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/files/gitsource"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/value"
)

type gitPillar struct {
	config  any
	remotes *gitsource.Pillar
}

// sources yields the name and configuration of each entry of ext_pillar.
func (t *Trees) sources(yield func(name string, config any) bool) {
	for _, entry := range t.cfg.ExtPillar {
		sources, _ := entry.(*value.Map)
		for name, settings := range sources.All() {
			if !yield(pyval.Str(name), settings) {
				return
			}
		}
	}
}

func (t *Trees) openGitPillars() error {
	for name, settings := range t.sources {
		if name != "git" {
			continue
		}
		remotes, err := gitsource.NewPillar(t.cfg, settings)
		if err != nil {
			return err
		}
		t.gitPillars = append(t.gitPillars, gitPillar{settings, remotes})
	}
	return nil
}

func (t *Trees) pillarSource(name string) pillar.Source {
	switch name {
	case "cmd_yaml", "cmd_json", "gpg":
		return nil // the compiler has these
	case "stack", "file_tree":
		if !t.pythonPillars(context.Background()).Has(name + ".ext_pillar") {
			return nil // and these, unless the site has its own
		}
	case "git":
		return t.gitPillar
	}
	return func(ctx context.Context, call pillar.SourceCall) (*value.Map, error) {
		return t.pythonPillar(ctx, name, call)
	}
}

// gitPillar compiles each remote with its own top file. The other remotes of its environment lie behind it, for includes.
func (t *Trees) gitPillar(ctx context.Context, call pillar.SourceCall) (*value.Map, error) {
	entry := slices.IndexFunc(t.gitPillars, func(entry gitPillar) bool { return pyval.Equal(entry.config, call.Config) })
	if entry < 0 {
		return nil, errors.New("only the remotes in the master's configuration are available")
	}
	checkouts, err := t.gitPillars[entry].remotes.Checkouts(ctx, call.Pillarenv)
	merged := value.NewMap()
	for _, own := range checkouts {
		folders := []string{own.Dir}
		for _, other := range checkouts {
			if other.Env == own.Env && other != own {
				folders = append(folders, other.Dir)
			}
		}
		request := call.Request
		request.Previous = call.Pillar
		data, problems := t.Compiler.CompileTree(ctx, pillar.Folders(own.Env, folders), request)
		for _, problem := range problems {
			err = errors.Join(err, errors.New(problem))
		}
		merged = t.merge(merged, data)
	}
	return merged, err
}
