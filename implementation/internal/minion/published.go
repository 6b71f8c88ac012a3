package minion

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// published is a job and the master that sent it, if one did.
type published struct {
	*protocol.Job
	master *link
	// atStartup marks the job of startup_states, to which the master has yet to give an id.
	atStartup bool
}

// receive runs on the subscription's goroutine, so it only starts work.
func (d *daemon) receive(master *link, job *protocol.Job) {
	if d.cfg.MasterType == "failover" {
		master = nil // the result goes to whichever master is current by then
	}
	consider := func() {
		if job.Matches(d.cfg.ID, d.Grains(), d.Pillar()) && d.isNew(job.JID) {
			d.dispatch(published{Job: job, master: master})
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	select {
	case <-d.ready:
		consider()
	default:
		if len(d.early) < d.cfg.ProcessQueueMax {
			d.early = append(d.early, consider)
		}
	}
}

// becomeReady starts the jobs that arrived before the pillar, which their targets may need.
func (d *daemon) becomeReady() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, consider := range d.early {
		consider()
	}
	d.early = nil
	close(d.ready)
}

// isNew keeps a job that reaches the minion by two routes from running twice. d.mu must be held.
func (d *daemon) isNew(jid string) bool {
	if slices.Contains(d.recent, jid) {
		return false
	}
	if d.recent = append(d.recent, jid); len(d.recent) > d.cfg.RecentJobs {
		d.recent = d.recent[1:]
	}
	return true
}

// managesJobs reports whether a function must work even when every slot is taken.
func managesJobs(name string) bool {
	switch strings.TrimPrefix(name, "saltutil.") {
	case "find_job", "running", "is_running", "signal_job", "term_job", "kill_job", "term_all_jobs", "kill_all_jobs":
		return true
	}
	return false
}

func (d *daemon) dispatch(p published) {
	slog.Info("Executing a command", "function", p.Fun, "jid", p.JID, "user", p.User)
	data := p.Load.Clone()
	data.Delete("serial")
	job := newJob(p.JID, data, true)
	ctx, remove := d.jobs.add(d.ctx, job)
	limiter := &d.slots
	if managesJobs(job.Function) {
		limiter = &slots{}
	}
	ticket, admitted := limiter.request()

	d.goroutines.Go(func() {
		defer remove()
		defer d.trim.Reset(quietPeriod)
		env := d.newEnv(p.master, job)
		result := p.Result(fmt.Sprintf("ERROR: the job was not run: %d jobs are already waiting (process_queue_max)", d.cfg.ProcessQueueMax), 1)
		if admitted {
			select {
			case <-ticket:
			case <-ctx.Done():
			}
			switch {
			case ctx.Err() != nil:
				result = p.Result("ERROR: the job was not run: "+context.Cause(ctx).Error(), 1)
			case d.stopAsked.Err() != nil:
				result = p.Result("ERROR: the job was not run: "+errStopping.Error(), 1)
			default:
				d.jobs.run(job, func() { result = d.runPublished(ctx, env, p) })
			}
			limiter.release(ticket)
		}
		// As in Salt, where its process would have died, a job that was signalled returns nothing.
		if !errors.Is(context.Cause(ctx), errSignalled) {
			d.report(env, p, result)
		}
	})
}

func (d *daemon) runPublished(ctx context.Context, env *execution.Env, p published) protocol.Return {
	about := env.Job.Data.Clone()
	about.Delete("pid")
	run := func(name string, arg []any) (any, Result) {
		arg, _ = value.Clone(arg).([]any)
		result := d.execute(ctx, env.WithOwnRetcode(), name, function.FromJob(arg), about)
		if result.Err != nil && ctx.Err() == nil {
			slog.Warn("A job failed", "function", name, "jid", p.JID, "error", result.Err)
		}
		return result.forMaster(name), result
	}
	names, isCompound := p.Fun.([]any)
	if !isCompound {
		returned, result := run(p.Function(), p.Arg)
		answer := p.Result(returned, result.Retcode)
		answer.Out = result.Outputter
		return answer
	}

	var columns [3][]any // returns, retcodes, successes
	for i, name := range names {
		var arg []any
		if i < len(p.Arg) {
			_ = function.Convert(p.Arg[i], &arg) // any value converts to a list
		}
		returned, result := run(pyval.Str(name), arg)
		for column, v := range []any{returned, int64(result.Retcode), result.Retcode == 0} {
			columns[column] = append(columns[column], v)
		}
	}
	arrange := func(column []any) any {
		if d.cfg.MultifuncOrdered {
			return column
		}
		byName := value.NewMap()
		for i, name := range names {
			byName.Set(pyval.Str(name), column[i])
		}
		return byName
	}
	answer := p.Result(arrange(columns[0]), 0)
	answer.Retcode, answer.Success = arrange(columns[1]), arrange(columns[2])
	return answer
}

func (d *daemon) report(env *execution.Env, p published, result protocol.Return) {
	load := value.From(result).(*value.Map)
	load.Set("id", d.cfg.ID)
	d.cacheResult(p.JID, load)
	if p.atStartup {
		d.deliver(nil, withField(load, "jid", "req"))
	} else {
		d.deliver(p.master, load)
	}
	for _, name := range []string{"ret_config", "ret_kwargs"} {
		if setting, ok := p.Load.Get(name); ok {
			load.Set(name, setting)
		}
	}
	d.callReturners(d.deliveries, env, append([]string{p.Ret}, d.cfg.Returners...), load)
}
