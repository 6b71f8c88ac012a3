package execution

import (
	"context"
	"errors"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution/schedule"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/minion/beacons"
	"github.com/saltsim/saltsim/implementation/value"
)

// ErrMasterless is returned for a request to the master by a minion that has none.
var ErrMasterless = errors.New("this minion runs without a master")

// Minion is what a function may ask of the daemon or salt-call that runs it.
type Minion interface {
	Config() *config.Minion
	Functions() *Registry
	// Extensions returns the Python extensions of a kind, such as "states" or "returners".
	Extensions(kind string) *Registry
	Files() *fileclient.Client

	Grains() *value.Map
	Pillar() *value.Map
	// CompilePillar renders a fresh pillar, here or on the master, without adopting it.
	// Problems in the pillar's sources are listed under its key _errors.
	CompilePillar(ctx context.Context, request PillarRequest) (*value.Map, error)
	// Refresh reloads something that the minion holds. Under salt-call it tells the daemon as well.
	Refresh(ctx context.Context, what Refreshable) error

	// Masterless reports whether Request and FireMaster have nobody to talk to.
	Masterless() bool
	// Request sends an encrypted command to the master.
	Request(ctx context.Context, cmd string, load *value.Map) (any, error)
	// FireMaster fires an event on the master's bus.
	FireMaster(ctx context.Context, tag string, data any) error
	// Fire fires an event on the minion daemon's own bus.
	Fire(ctx context.Context, tag string, data *value.Map) error

	// Running lists the jobs in progress on this minion, those of other processes included, oldest first.
	Running() []*Job
	// Waiting lists the daemon's jobs that wait for a free slot, or for the master to take their result.
	Waiting() []*Job
	// Signal sends a signal to a running job. Any signal that ends a process cancels a job of the daemon.
	Signal(job *Job, signal syscall.Signal) error

	// InDaemon runs a function in this machine's minion daemon, if that is another process and is running.
	InDaemon(ctx context.Context, name string, args function.Args) (result any, ran bool, err error)
	// Schedule and Beacons return the minion's periodic work, which only a daemon carries out.
	Schedule() (*Section, *schedule.Scheduler)
	Beacons() (*Section, *beacons.Manager)
}

// PillarRequest selects a pillar. Empty fields take the minion's configuration.
type PillarRequest struct {
	Saltenv   string
	Pillarenv string
	Override  *value.Map // merged over the result, and visible while it renders
}

// Refreshable names something that a minion loads once and keeps.
type Refreshable string

// The values are the tags by which Salt's tools ask a daemon for the same.
const (
	RefreshPillar  Refreshable = "pillar_refresh"
	RefreshGrains  Refreshable = "grains_refresh"
	RefreshModules Refreshable = "module_refresh"
	RefreshBeacons Refreshable = "beacons_refresh"
)

// Job identifies one run of a function, or of several for a compound command.
type Job struct {
	JID      string
	Function string // empty for a compound command
	PID      int
	InDaemon bool // PID is the daemon's, and not a process of the job's own
	// Data is the job as it was published (fun, arg, tgt, user and so on), with its pid.
	Data *value.Map
}
