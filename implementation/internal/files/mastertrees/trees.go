// Package mastertrees opens a master's file tree, from every back end, and its pillar tree, with the external
// sources. It also has what their templates need: the execution functions and Python extensions of the master's
// own host. The master and salt-run both use it.
package mastertrees

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/files/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/files/gitsource"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// Trees is the file tree and the pillar tree of one master. It is safe for concurrent use.
type Trees struct {
	// Files serves every fileserver_backend.
	Files *fileserver.Server
	// Compiler compiles pillar afresh, with every ext_pillar source.
	Compiler *pillar.Compiler

	cfg  *config.Master
	life context.Context
	stop context.CancelFunc

	gitfs      *gitsource.FS // nil unless it is a back end
	gitPillars []gitPillar
	functions  *Functions
	python     *pyhost.Host
	extensions sync.Map // pyhost.Kind to *Extensions
}

// Open returns a master's trees. What is costly, such as a fetch or Python, starts on first use.
func Open(cfg *config.Master) (*Trees, error) {
	t := &Trees{cfg: cfg}
	t.life, t.stop = context.WithCancel(context.Background())
	t.functions = &Functions{trees: t}
	t.python = pyhost.New(pyhost.Config{NewCaller: minion.NewPythonCaller})
	t.Compiler = pillar.New(pillar.Settings{Config: &cfg.Daemon, Host: t.functions.minion, Source: t.pillarSource})
	if err := errors.Join(t.openFiles(), t.openGitPillars()); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Trees) openFiles() (err error) {
	backends := []fileserver.Backend{}
	for _, name := range t.cfg.FileserverBackend {
		switch name {
		case "roots":
			backends = append(backends, fileserver.Roots(t.cfg.FileRoots))
		case "gitfs", "git":
			if t.gitfs, err = gitsource.NewFS(t.life, t.cfg); err != nil {
				return err
			}
			backends = append(backends, t.gitfs)
		}
	}
	t.Files, err = fileserver.New(fileserver.Options{
		Files: t.cfg.Files, HashType: t.cfg.HashType, ChunkSize: t.cfg.FileBufferSize, Backends: backends,
	})
	return err
}

// Close ends whatever has been started.
func (t *Trees) Close() {
	t.stop()
	t.python.Close()
	t.functions.close()
}

// UpdateFiles fetches the gitfs remotes. A running master sees the outcome, whichever process fetches.
func (t *Trees) UpdateFiles(ctx context.Context) error {
	if t.gitfs == nil {
		return nil
	}
	changed, err := t.gitfs.Update(ctx)
	if changed {
		t.Files.ClearCache()
	}
	return err
}

// UpdatePillar fetches the git pillar remotes.
func (t *Trees) UpdatePillar(ctx context.Context) (err error) {
	for _, entry := range t.gitPillars {
		_, updateErr := entry.remotes.Update(ctx)
		err = errors.Join(err, updateErr)
	}
	return err
}

// Functions returns the execution functions that run on the master's host.
func (t *Trees) Functions() *Functions { return t.functions }

// Renderer renders templates on the master, with salt:// files and execution functions.
func (t *Trees) Renderer() *render.Renderer {
	return &render.Renderer{Loader: fileTree{t.Files}, Options: options{t.cfg}, Functions: t.functions}
}

// fileTree reads a file server for templates.
type fileTree struct{ *fileserver.Server }

func (t fileTree) Load(_ context.Context, path, env string) ([]byte, error) {
	file, err := t.Find(env, path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(file.Path)
}

type options struct{ cfg *config.Master }

func (o options) Settings() *config.JobOptions { return &o.cfg.JobOptions }

func (o options) Opts() *value.Map { return o.cfg.Opts }
