package gitsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

type mirrors []*mirror

// Update fetches every remote, and reports whether any changed.
func (all mirrors) Update(ctx context.Context) (changed bool, err error) {
	for _, m := range all {
		moved, updateErr := m.update(ctx)
		changed, err = changed || moved, errors.Join(err, updateErr)
	}
	return changed, err
}

// FS is the gitfs back end: each branch and tag is an environment.
type FS struct {
	mirrors
	life context.Context
}

// NewFS reads gitfs_remotes. It fetches nothing; ctx bounds a first fetch that a request has to make.
func NewFS(ctx context.Context, cfg *config.Master) (*FS, error) {
	remotes, err := parseRemotes(cfg.GitFSRemotes, cfg.Opts, "gitfs_")
	fs := &FS{life: ctx}
	for _, remote := range remotes {
		m, mirrorErr := newMirror(remote, cfg.CacheDir)
		fs.mirrors, err = append(fs.mirrors, m), errors.Join(err, mirrorErr)
	}
	if err != nil {
		return nil, fmt.Errorf("option gitfs_remotes: %w", err)
	}
	return fs, nil
}

// Name is the back end's name in fileserver_backend.
func (*FS) Name() string { return "gitfs" }

// Envs lists the environments, with repeats.
func (fs *FS) Envs() (envs []string) {
	for _, m := range fs.mirrors {
		if index, err := m.current(fs.life); err == nil {
			for env := range m.environments(m.refs(index)) {
				if m.exposes(env) {
					envs = append(envs, env)
				}
			}
		}
	}
	return envs
}

// environments maps each environment of a remote to the name of its branch or tag.
func (m *mirror) environments(refs map[string]string) map[string]string {
	envs := map[string]string{}
	for name := range refs {
		if name != m.Base && !m.NoMapping {
			envs[name] = name
		}
	}
	envs["base"] = m.Base
	for env := range m.Saltenv.All() {
		if ref := m.overrides(pyval.Str(env)).Ref; ref != "" {
			envs[pyval.Str(env)] = ref
		}
	}
	return envs
}

// envSettings is one environment's entry in the saltenv setting.
type envSettings struct {
	Ref        string `salt:"ref"`
	Root       string `salt:"root"`
	Mountpoint string `salt:"mountpoint"`
}

func (m *mirror) overrides(env string) envSettings {
	settings := envSettings{Root: m.Root, Mountpoint: m.Mountpoint}
	entries, _ := m.Saltenv.At(env).([]any)
	for _, entry := range entries {
		if entry, ok := entry.(*value.Map); ok {
			_ = config.Decode(entry, &settings) // a setting that is not text keeps the remote's
		}
	}
	return settings
}

func (m *mirror) exposes(env string) bool {
	covers := func(pattern string) bool { return target.GlobOrRegexp(env, pattern) }
	return !slices.ContainsFunc(m.Blacklist, covers) && (len(m.Whitelist) == 0 || slices.ContainsFunc(m.Whitelist, covers))
}

// Folders returns an environment's folder from each remote that has it.
func (fs *FS) Folders(env string) (dirs []string) {
	for _, m := range fs.mirrors {
		index, err := m.current(fs.life)
		if err != nil || !m.exposes(env) {
			continue
		}
		refs := m.refs(index)
		ref := cmp.Or(m.AllSaltenvs, m.environments(refs)[env])
		commit := cmp.Or(m.resolve(refs, ref), refs[m.Fallback])
		if commit == "" {
			// Remotes need not all have the usual branch, but a commit or a base of the site's choosing should be there.
			if _, warned := m.missing.LoadOrStore(ref, true); ref != "" && ref != "master" && !warned {
				slog.Error("A gitfs remote lacks the branch, tag or commit of an environment", "remote", redact(m.URL), "saltenv", env, "ref", ref)
			}
			continue
		}
		settings := m.overrides(env)
		if dir, err := m.folder(commit, settings.Root, settings.Mountpoint); err != nil {
			slog.Error("Cannot serve a gitfs environment", "saltenv", env, "error", err)
		} else {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
