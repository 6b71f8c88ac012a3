package minion

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/engines"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/execution/schedule"
	"github.com/saltsim/saltsim/implementation/internal/minion/beacons"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// scheduledFailure is the retcode that Salt gives a scheduled job whose function failed.
const scheduledFailure = 254

// mineEntry is the scheduled job that fills the mine.
const mineEntry = "__mine_interval"

// applySchedule hands the scheduler its entries, with the minion's own. Only the daemon reports bad ones.
func (c *core) applySchedule(entries *value.Map) {
	if c.cfg.MineEnabled && c.cfg.MineIntervalMinutes > 0 && !entries.Has(mineEntry) {
		entries.Set(mineEntry, value.NewMap("function", "mine.update", "minutes", c.cfg.MineIntervalMinutes,
			"run_on_start", true, "maxrunning", 2, "return_job", c.cfg.MineReturnJob))
	}
	if err := c.scheduler.Set(entries, schedule.Whens(c.Grains(), c.Pillar())); err != nil && c.bus != nil {
		slog.Error(err.Error())
	}
}

func (d *daemon) runScheduled(ctx context.Context, entry schedule.Job) {
	funArgs := append([]any{}, entry.Args.Positional...)
	if entry.Args.Keywords.Len() > 0 {
		funArgs = append(funArgs, entry.Args.Keywords)
	}
	jid := jobcache.NewJID()
	load := value.NewMap("id", d.cfg.ID, "fun", entry.Function, "fun_args", funArgs, "schedule", entry.Name, "jid", jid, "pid", os.Getpid())
	if entry.Metadata.Len() > 0 {
		load.Set("metadata", entry.Metadata)
	}
	job := newJob(jid, load.Clone(), true)
	env := d.newEnv(nil, job)
	ctx, remove := d.jobs.add(ctx, job)
	defer remove()
	var result Result
	d.jobs.run(job, func() { result = d.executeScheduled(ctx, env, entry) })
	if result.Err != nil && ctx.Err() != nil {
		return
	}
	if result.Err != nil {
		slog.Error("A scheduled job failed", "name", entry.Name, "error", result.Err)
		result.Retcode = scheduledFailure
	}
	load.Set("return", result.forMaster(entry.Function))
	load.Set("retcode", result.Retcode)
	load.Set("success", result.Err == nil)
	d.reportScheduled(env, entry, load)
}

// executeScheduled repeats an update of the mine that the master could not store, since the next may be an hour away.
func (d *daemon) executeScheduled(ctx context.Context, env *execution.Env, entry schedule.Job) Result {
	if run := d.parts.RunScheduled; run != nil {
		return run(ctx, d.cfg, entry)
	}
	for deadline := time.Now().Add(daemonPatience); ; {
		result := d.execute(ctx, env, entry.Function, entry.Args, env.Job.Data)
		if entry.Name != mineEntry || !errors.Is(result.Err, protocol.ErrFailed) || time.Now().After(deadline) {
			return result
		}
		slog.Warn("The master did not store the mine; trying again", "error", result.Err)
		if delay.Sleep(ctx, d.cfg.ReturnWait()) != nil {
			return result
		}
	}
}

func (d *daemon) reportScheduled(env *execution.Env, entry schedule.Job, load *value.Map) {
	returners := slices.Concat(d.cfg.ScheduleReturners, entry.Returners)
	for name, setting := range map[string]any{"ret_config": entry.ReturnConfig, "ret_kwargs": entry.ReturnKwargs} {
		if setting != nil {
			load.Set(name, setting)
		}
	}
	d.callReturners(d.deliveries, env, returners, load)
	if !entry.ReturnJob {
		return
	}
	// With a returner the job keeps its id, so that it is the same in both places.
	if entry.NoCache {
		load.Set("jid", "nocache")
	} else if len(returners) == 0 {
		load.Set("jid", "req")
	}
	_ = d.masters.each(func(master *link) error {
		d.deliver(master, load)
		return nil
	})
}

// beaconHost is the minion as its beacons see it.
type beaconHost struct{ core *core }

func (h beaconHost) ID() string { return h.core.cfg.ID }

func (h beaconHost) Call(ctx context.Context, name string, args function.Args) (any, error) {
	return h.core.backgroundEnv().Call(ctx, name, args)
}

func (h beaconHost) Extensions() []string {
	return pyhost.Bind(h.core.extensions.of(pyhost.Beacons), nil).Names()
}

func (h beaconHost) CallExtension(ctx context.Context, name string, args function.Args) (any, error) {
	return h.core.extensions.of(pyhost.Beacons).Call(ctx, h.core.backgroundEnv(), name, args)
}

func (h beaconHost) Disabled() []string { return h.core.cfg.DisableBeacons }

func (h beaconHost) StateRunning() bool {
	return slices.ContainsFunc(h.core.Running(), func(job *execution.Job) bool { return strings.HasPrefix(job.Function, "state.") })
}

func (h beaconHost) Emit(ctx context.Context, events []beacons.Event) {
	var err error
	if h.core.Masterless() {
		for _, event := range events {
			err = errors.Join(err, h.core.Fire(ctx, event.Tag, event.Data))
		}
	} else {
		err = h.core.masters.each(func(master *link) error {
			_, err := master.Request(ctx, "_minion_event", value.NewMap("pretag", nil, "events", events))
			return err
		})
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("Beacon events were not delivered", "count", len(events), "error", err)
	}
}

// startEngines runs the start function of each configured engine, and again whenever it fails.
func (d *daemon) startEngines() {
	for _, engine := range d.cfg.Engines {
		d.goroutines.Go(func() { d.runEngine(engine.Module, engine.Keywords) })
	}
}

func (d *daemon) runEngine(name string, keywords *value.Map) {
	if slices.Contains(d.cfg.DisableEngines, name) {
		slog.Warn("Not starting an engine that disable_engines names", "engine", name)
		return
	}
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		var err error
		if own, builtin := d.extensions.of(pyhost.Engines), engines.Builtin(name); builtin != nil && !own.Has(name+".start") {
			fire := func(ctx context.Context, tag string, data *value.Map) error {
				_, err := d.backgroundEnv().Call(ctx, "event.send", function.Positional(tag, data))
				return err
			}
			_, err = builtin.Call(d.ctx, engines.Host{ID: d.cfg.ID, Fire: fire}, function.Args{Keywords: keywords})
		} else {
			_, err = own.Call(d.ctx, d.backgroundEnv(), name+".start", function.Args{Keywords: keywords})
		}
		if err == nil || d.ctx.Err() != nil {
			return
		}
		slog.Error("An engine failed, and will be started again", "engine", name, "error", err)
		if delay.Sleep(d.ctx, pause) != nil {
			return
		}
	}
}
