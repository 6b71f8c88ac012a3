// Package mastertrees is what a master's configuration offers to minions and templates:
// files from every back end, pillar with its external sources, and execution
// functions on the master's own host. The master and salt-run open it alike.
package mastertrees

import (
	"context"
	"errors"
	"os"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/files/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/files/gitsource"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// Site is the content of one master. It is safe for concurrent use.
type Site struct {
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
	extPillars pythonPillars
}

// Open returns a master's site. What is costly, such as a fetch or Python, starts on first use.
func Open(cfg *config.Master) (*Site, error) {
	s := &Site{cfg: cfg}
	s.life, s.stop = context.WithCancel(context.Background())
	s.functions = &Functions{site: s}
	s.python = pyhost.New(pyhost.Config{NewCaller: minion.NewPythonCaller})
	s.Compiler = pillar.New(pillar.Settings{Config: &cfg.Daemon, Host: s.functions.minion, Source: s.pillarSource})
	if err := errors.Join(s.openFiles(), s.openGitPillars()); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Site) openFiles() (err error) {
	backends := []fileserver.Backend{}
	for _, name := range s.cfg.FileserverBackend {
		switch name {
		case "roots":
			backends = append(backends, fileserver.Roots(s.cfg.FileRoots))
		case "gitfs", "git":
			if s.gitfs, err = gitsource.NewFS(s.life, s.cfg); err != nil {
				return err
			}
			backends = append(backends, s.gitfs)
		}
	}
	s.Files, err = fileserver.New(fileserver.Options{
		Files: s.cfg.Files, HashType: s.cfg.HashType, ChunkSize: s.cfg.FileBufferSize, Backends: backends,
	})
	return err
}

// Close ends whatever the site has started.
func (s *Site) Close() {
	s.stop()
	s.python.Close()
	s.functions.close()
}

// UpdateFiles fetches the gitfs remotes. A running master sees the outcome, whichever process fetches.
func (s *Site) UpdateFiles(ctx context.Context) error {
	if s.gitfs == nil {
		return nil
	}
	changed, err := s.gitfs.Update(ctx)
	if changed {
		s.Files.ClearCache()
	}
	return err
}

// UpdatePillar fetches the git pillar remotes.
func (s *Site) UpdatePillar(ctx context.Context) (err error) {
	for _, entry := range s.gitPillars {
		_, updateErr := entry.remotes.Update(ctx)
		err = errors.Join(err, updateErr)
	}
	return err
}

// Functions returns the execution functions that run on the master's host.
func (s *Site) Functions() *Functions { return s.functions }

// Renderer renders templates on the master, with salt:// files and execution functions.
func (s *Site) Renderer() *render.Renderer {
	return &render.Renderer{Loader: fileTree{s.Files}, Options: options{s.cfg}, Functions: s.functions}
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
