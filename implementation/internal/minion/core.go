// Package minion is Salt's minion: the daemon (Run) and the one-off caller behind salt-call (NewCaller).
//
// A job is a goroutine, not a process. Everything that jobs share (the link to the master, the
// file client, the Python host) is safe for concurrent and nested use.
package minion

import (
	"cmp"
	"context"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/execution/schedule"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/files/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/minion/beacons"
	"github.com/saltsim/saltsim/implementation/internal/modules"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/value"
)

// Parts are the minion's replaceable parts. A nil field means the usual one.
type Parts struct {
	// Files gives a job its file server in place of the usual one. Work that is not a job, such as a beacon, has no JID.
	Files func(job *execution.Job, usual fileclient.Server) fileclient.Server
	// RunScheduled runs the function of a scheduled job.
	RunScheduled func(context.Context, *config.Minion, schedule.Job) Result
	// Functions are further execution functions, whose code the minion cannot import.
	Functions []*execution.Func
}

// core is the state that the daemon and a Caller have in common.
type core struct {
	cfg   *config.Minion
	parts Parts
	// bus is nil outside the daemon.
	bus *eventbus.Bus

	functions  *execution.Registry
	extensions *extensions
	masters    *masters
	localFiles *fileserver.Server
	compiler   *pillar.Compiler
	jobs       *jobTable

	refreshing     sync.Mutex
	grains, pillar atomic.Pointer[value.Map]

	scheduleSection, beaconSection *execution.Section
	scheduler                      *schedule.Scheduler
	beacons                        *beacons.Manager
}

// newCore prepares a minion without contacting anyone. runScheduled is nil outside the daemon.
func newCore(cfg *config.Minion, parts Parts, runScheduled func(context.Context, schedule.Job)) (*core, error) {
	c := &core{cfg: cfg, parts: parts, functions: modules.NewRegistry(), jobs: newJobTable(cfg.CacheDir), masters: &masters{}}
	c.functions.Add(parts.Functions...)
	c.functions.Hide(c.isDisabled)
	c.extensions = newExtensions(c)
	c.grains.Store(value.NewMap())
	c.pillar.Store(value.NewMap())

	c.scheduler = schedule.New(runScheduled)
	c.scheduleSection = execution.NewSection(cfg.Schedule, c.applySchedule)
	c.beacons = beacons.New(beaconHost{c}, cfg.LoopInterval)
	c.beaconSection = execution.NewSection(cfg.Beacons, c.beacons.Set)

	if !cfg.LocalFiles() {
		return c, nil
	}
	c.compiler = pillar.New(pillar.Settings{Config: &cfg.Daemon, Host: func() (execution.Minion, error) { return c.via(nil), nil }})
	var err error
	c.localFiles, err = fileserver.New(fileserver.Options{Files: cfg.Files, HashType: cfg.HashType})
	return c, err
}

func (c *core) close() {
	c.extensions.close()
	c.masters.close()
}

func (c *core) isDisabled(name string) bool {
	family, _ := c.Grains().At("os_family").(string)
	return c.cfg.ForbidsFunction(name, family)
}

// newEnv returns the environment for a piece of work. from is the master that asked for it, if one did.
func (c *core) newEnv(from *link, job *execution.Job) *execution.Env {
	minion := c.via(from)
	env := execution.NewEnv(minion, job)
	if c.parts.Files == nil {
		return env
	}
	return env.WithFiles(fileclient.New(c.parts.Files(job, minion.fileServer()), c.cfg.CacheDir))
}

// backgroundEnv is the environment of work that is not a job, and so has no job id.
func (c *core) backgroundEnv() *execution.Env {
	return c.newEnv(nil, &execution.Job{PID: os.Getpid(), Data: value.NewMap()})
}

func (c *core) via(master *link) view { return view{core: c, master: master} }

// A view is the execution.Minion of one job. With several masters, a job talks to the one that sent it.
type view struct {
	*core
	master *link // nil for whichever is connected
}

func (c *core) Config() *config.Minion                     { return c.cfg }
func (c *core) Functions() *execution.Registry             { return c.functions }
func (c *core) Extensions(kind string) *execution.Registry { return c.extensions.of(pyhost.Kind(kind)) }
func (c *core) Grains() *value.Map                         { return c.grains.Load() }
func (c *core) Pillar() *value.Map                         { return c.pillar.Load() }
func (c *core) Masterless() bool                           { return c.cfg.Masterless() }
func (c *core) Running() []*execution.Job                  { return c.jobs.running() }
func (c *core) Waiting() []*execution.Job                  { return c.jobs.waiting() }

func (c *core) Signal(job *execution.Job, signal syscall.Signal) error {
	return c.jobs.signal(job, signal)
}

func (c *core) Schedule() (*execution.Section, *schedule.Scheduler) {
	return c.scheduleSection, c.scheduler
}
func (c *core) Beacons() (*execution.Section, *beacons.Manager) { return c.beaconSection, c.beacons }

func (v view) Files() *fileclient.Client { return fileclient.New(v.fileServer(), v.cfg.CacheDir) }

func (v view) fileServer() fileclient.Server {
	if v.localFiles != nil {
		return v.localFiles
	}
	return v
}

func (v view) link() (*link, error) {
	if master := cmp.Or(v.master, v.masters.current()); master != nil {
		return master, nil
	}
	return nil, execution.ErrMasterless
}

func (v view) Request(ctx context.Context, cmd string, load *value.Map) (any, error) {
	master, err := v.link()
	if err != nil {
		return nil, err
	}
	return master.Request(ctx, cmd, load)
}

func (v view) FireMaster(ctx context.Context, tag string, data any) error {
	return v.masters.each(func(master *link) error { return master.FireEvent(ctx, tag, data) })
}

func (c *core) Fire(ctx context.Context, tag string, data *value.Map) error {
	if c.bus != nil {
		return c.bus.Fire(tag, data.Clone())
	}
	address, err := busAddress(c.cfg)
	if err != nil {
		return err
	}
	return eventbus.Fire(ctx, address, tag, data.Clone())
}

func busAddress(cfg *config.Minion) (eventbus.Address, error) {
	return eventbus.MinionAddress(cfg.SockDir, cfg.ID, cfg.HashType)
}
