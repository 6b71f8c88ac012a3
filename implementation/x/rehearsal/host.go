package rehearsal

import (
	"context"
	"errors"
	"sync"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/execution/schedule"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/minion/beacons"
	"github.com/saltsim/saltsim/implementation/value"
)

var defaults = sync.OnceValue(func() *config.Minion {
	standard, err := config.NewMinion(value.NewMap("id", "rehearsal", "user", "root"))
	if err != nil {
		panic(err)
	}
	return standard
})

var errNoMachine = errors.New("a virtual minion can only look things up")

// host is a minion that has options, grains and pillar, and refuses all else.
type host struct {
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
func (h *host) Grains() *value.Map             { return h.minion.Grains }
func (h *host) Pillar() *value.Map             { return h.minion.Pillar }

func (h *host) CompilePillar(context.Context, execution.PillarRequest) (*value.Map, error) {
	return h.minion.Pillar.Clone(), nil
}

// Files gives no client, because one would read this machine's own files.
func (*host) Files() *fileclient.Client { return nil }

func (*host) Extensions(string) *execution.Registry { return &execution.Registry{} }
func (*host) Masterless() bool                      { return true }
func (*host) Running() []*execution.Job             { return nil }
func (*host) Waiting() []*execution.Job             { return nil }

func (*host) Refresh(context.Context, execution.Refreshable) error { return errNoMachine }
func (*host) FireMaster(context.Context, string, any) error        { return errNoMachine }
func (*host) Fire(context.Context, string, *value.Map) error       { return errNoMachine }
func (*host) Signal(*execution.Job, syscall.Signal) error          { return errNoMachine }

func (*host) Request(context.Context, string, *value.Map) (any, error) { return nil, errNoMachine }

func (*host) InDaemon(context.Context, string, function.Args) (any, bool, error) {
	return nil, false, errNoMachine
}

func (*host) Schedule() (*execution.Section, *schedule.Scheduler) { return emptySection(), nil }
func (*host) Beacons() (*execution.Section, *beacons.Manager)     { return emptySection(), nil }

func emptySection() *execution.Section {
	return execution.NewSection(value.NewMap(), func(*value.Map) {})
}
