package minion

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// signInPause separates a Caller's attempts to reach a master that is not listening.
const signInPause = time.Second

// Caller runs functions in this process, as salt-call does. It is safe for concurrent and nested use.
type Caller struct {
	core *core
}

// NewCaller loads grains, signs in unless the configuration is masterless, and loads the pillar.
// A key that the master has not accepted gives an error that wraps protocol.ErrPending.
// ctx covers only this setting up; the caller must Close the result.
func NewCaller(ctx context.Context, cfg *config.Minion, parts Parts) (*Caller, error) {
	c, err := newCore(cfg, parts, nil)
	if err != nil {
		return nil, err
	}
	if err := c.startCaller(ctx); err != nil {
		c.close()
		return nil, err
	}
	return &Caller{core: c}, nil
}

// NewPythonCaller is NewCaller for Python's salt.client.Caller.
func NewPythonCaller(ctx context.Context, cfg *config.Minion) (pyhost.Caller, error) {
	caller, err := NewCaller(ctx, cfg, Parts{})
	if err != nil {
		return nil, err
	}
	return caller, nil
}

func (c *core) startCaller(ctx context.Context) error {
	c.loadGrains(ctx)
	if err := c.masters.prepare(c.cfg, c.Grains()); err != nil {
		return err
	}
	for tries := 1; !c.cfg.Masterless(); tries++ {
		_, err := c.masters.signInToAny(ctx, c.masters.links)
		if err == nil {
			break
		}
		away := errors.Is(err, protocol.ErrUnreachable) && !errors.Is(err, protocol.ErrPending)
		if !away || tries >= c.cfg.AuthTries || delay.Sleep(ctx, signInPause) != nil {
			return fmt.Errorf("Unable to sign_in to master: %w", err)
		}
	}
	if err := c.via(nil).loadPillar(ctx); err != nil {
		return err
	}
	c.adoptPillarSections()
	return nil
}

// Close ends the Python host and the connections.
func (c *Caller) Close() { c.core.close() }

// Env returns the environment of a new job, for code that calls functions itself.
func (c *Caller) Env() *execution.Env { return c.core.newEnv(nil, c.newJob("")) }

func (c *Caller) newJob(name string) *execution.Job {
	jid := jobcache.NewJID()
	return newJob(jid, value.NewMap("fun", name, "pid", nil, "jid", jid, "tgt", "salt-call"), false)
}

// Call runs a function and returns its result. Neither the master nor other processes hear of it.
func (c *Caller) Call(ctx context.Context, name string, args function.Args) (any, error) {
	result := c.Run(ctx, name, args)
	return result.Value, result.Err
}

// Run is Call with the retcode and outputter as well.
func (c *Caller) Run(ctx context.Context, name string, args function.Args) Result {
	return c.core.execute(ctx, c.core.newEnv(nil, c.newJob(name)), name, args, nil)
}

// Command is what a salt-call command line asks for.
type Command struct {
	Function string
	Words    []string // the arguments as they were typed
	NoParse  []string // keywords whose values stay text
	Metadata any
	// Returners get the result, and so does the master unless NoReturn is set.
	Returners []string
	NoReturn  bool
}

// Execute runs a command as a job that others can see and signal, and reports its result.
// It also returns the job's whole return, which is nil if the function failed.
func (c *Caller) Execute(ctx context.Context, command Command) (result Result, load *value.Map) {
	job, args := c.newJob(command.Function), function.ParseCommandLine(command.Words, command.NoParse...)
	if command.Metadata != nil {
		job.Data.Set("metadata", command.Metadata)
	}
	env := c.core.newEnv(nil, job)
	jobCtx, remove := c.core.jobs.add(ctx, job)
	defer remove()
	c.core.jobs.run(job, func() { result = c.core.execute(jobCtx, env, command.Function, args, job.Data) })
	if result.Err != nil {
		return result, nil
	}

	load = value.NewMap("jid", job.JID, "return", result.Value, "retcode", result.Retcode,
		"id", c.core.cfg.ID, "fun", command.Function, "fun_args", command.Words)
	if result.Outputter != "" {
		load.Set("out", result.Outputter)
	}
	if command.Metadata != nil {
		load.Set("metadata", command.Metadata)
	}
	c.core.cacheResult(job.JID, load)
	c.core.callReturners(ctx, env, command.Returners, withField(load, "success", result.Retcode == 0))
	if !command.NoReturn && !c.core.cfg.LocalFiles() {
		// The master gives the job an id of its own.
		c.core.via(nil).sendReturn(ctx, withField(load, "jid", "req"), callerPatience)
	}
	return result, load
}

// withField returns a shallow copy of a load with one field set.
func withField(load *value.Map, name string, v any) *value.Map {
	changed := value.NewMap()
	for key, old := range load.All() {
		changed.Set(key, old)
	}
	changed.Set(name, v)
	return changed
}
