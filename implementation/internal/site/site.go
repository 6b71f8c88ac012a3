// Package site is what a master's configuration offers to minions and templates:
// files from every back end, pillar with its external sources, and execution
// functions on the master's own host. The master and salt-run open it alike.
package site

import (
	"context"
	"os"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/pillar"
	"github.com/saltsim/saltsim/implementation/internal/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// Site is the content of one master. It is safe for concurrent use.
type Site struct {
	// Files serves every fileserver_backend.
	Files *fileserver.Server
	// Compiler compiles pillar afresh, with every ext_pillar source.
	Compiler *pillar.Compiler

	cfg *config.Master
}

// Open returns a master's site. It does no I/O; what is costly starts on first use.
func Open(cfg *config.Master) (*Site, error) {
	s := &Site{cfg: cfg}
	var err error
	s.Files, err = fileserver.New(fileserver.Options{Files: cfg.Files, HashType: cfg.HashType, ChunkSize: cfg.FileBufferSize})
	s.Compiler = pillar.New(pillar.Settings{Opts: cfg.Opts})
	return s, err
}

// Close ends whatever the site has started.
func (s *Site) Close() {}

// Renderer renders templates on the master, with salt:// files and execution functions.
func (s *Site) Renderer() *render.Renderer {
	return &render.Renderer{Loader: templateView{s}, Options: templateView{s}}
}

type templateView struct{ *Site }

func (v templateView) Load(_ context.Context, path, saltenv string) ([]byte, error) {
	file, err := v.Files.Find(saltenv, path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(file.Path)
}

func (v templateView) Option(name string) any { return v.cfg.Opts.At(name) }

func (v templateView) Opts() *value.Map { return v.cfg.Opts }
