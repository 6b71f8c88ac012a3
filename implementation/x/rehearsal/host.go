package rehearsal

import (
	"context"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/value"
)

var defaults = sync.OnceValue(func() *config.Minion {
	standard, err := config.NewMinion(value.NewMap("id", "rehearsal", "user", "root"))
	if err != nil {
		panic(err)
	}
	return standard
})

// host is as much of a minion as the functions in lookups use. It has no files, jobs or daemon.
type host struct {
	execution.Minion
	minion Minion
	config config.Minion
}

func newHost(minion Minion) *host {
	h := &host{minion: minion, config: *defaults()}
	h.config.ID, h.config.Opts = minion.ID, value.NewMap()
	for name, setting := range defaults().Opts.All() {
		h.config.Opts.Set(name, setting)
	}
	h.config.Opts.Set("id", minion.ID)
	return h
}

func (h *host) Config() *config.Minion         { return &h.config }
func (h *host) Functions() *execution.Registry { return lookups() }
func (h *host) Files() *fileclient.Client      { return nil }
func (h *host) Grains() *value.Map             { return h.minion.Grains }
func (h *host) Pillar() *value.Map             { return h.minion.Pillar }

func (h *host) CompilePillar(context.Context, execution.PillarRequest) (*value.Map, error) {
	return h.minion.Pillar.Clone(), nil
}
