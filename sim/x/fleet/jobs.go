package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// returnPersistence is Salt's return_retry_tries times its return_retry_timer.
const returnPersistence = 15 * time.Second

func (v *visit) receive(job *protocol.Job) {
	v.waitWhileStalled(v.ctx)
	if v.ctx.Err() != nil || !v.matches(job) {
		return
	}
	if v.fleet.config.OwnJobsOnly && !v.fleet.scope.owns(job) {
		v.observe(job, JobEvent{Stage: Ignored})
		return
	}
	v.observe(job, JobEvent{Stage: Received})
	v.mu.Lock()
	v.running = append(v.running, job)
	v.mu.Unlock()
	v.work.Go(func() { v.answer(job) })
}

func (m *minion) matches(job *protocol.Job) bool {
	switch job.TgtType {
	case "", "glob", "pcre", "list":
		return job.Matches(m.id, nil, nil)
	}
	return job.Matches(m.id, m.grains(), m.pillar())
}

func (m *minion) observe(job *protocol.Job, event JobEvent) {
	if observe := m.fleet.config.Observer.Job; observe != nil {
		event.ID, event.JID, event.Function = m.id, job.JID, job.Function()
		observe(event)
	}
}

func (v *visit) answer(job *protocol.Job) {
	defer func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.running = slices.DeleteFunc(v.running, func(other *protocol.Job) bool { return other == job })
	}()
	result, failed := v.perform(v.ctx, job)
	if v.ctx.Err() != nil {
		return
	}
	v.observe(job, JobEvent{Stage: Answered, Failed: failed})
	if err := v.deliver(result); err != nil {
		v.observe(job, JobEvent{Stage: Undelivered, Failed: failed, Err: err})
		if v.ctx.Err() == nil {
			v.fleet.config.Logger.Warn("a return was not delivered", "id", v.id, "jid", job.JID, "error", err)
		}
		return
	}
	v.observe(job, JobEvent{Stage: Acknowledged, Failed: failed})
}

// deliver keeps trying for as long as a real minion does at the least, however soon each try fails.
func (v *visit) deliver(result protocol.Return) error {
	for start := time.Now(); ; {
		err := v.client.Return(v.ctx, result)
		if !protocol.MetOutage(err) || v.ctx.Err() != nil || v.fleet.windingDown.Load() || time.Since(start) >= returnPersistence {
			return err
		}
	}
}

func (v *visit) perform(ctx context.Context, job *protocol.Job) (whole protocol.Return, failed bool) {
	names, compound := job.Fun.([]any)
	if !compound {
		done := v.call(ctx, job.Function(), job.Arg)
		return returnOf(job, done), done.retcode != 0
	}
	results, retcodes, successes := value.NewMap(), value.NewMap(), value.NewMap()
	for i, name := range names {
		var args []any
		if i < len(job.Arg) {
			args, _ = job.Arg[i].([]any)
		}
		function := fmt.Sprint(name)
		done := v.call(ctx, function, args)
		results.Set(function, done.result)
		retcodes.Set(function, done.retcode)
		successes.Set(function, done.retcode == 0)
		failed = failed || done.retcode != 0
	}
	whole = job.Result(results, 0)
	whole.Retcode, whole.Success = retcodes, successes
	return whole, failed
}

func returnOf(job *protocol.Job, done outcome) protocol.Return {
	whole := job.Result(done.result, done.retcode)
	if profile.IsStateRun(job.Function()) {
		whole.Out = "highstate"
	}
	return whole
}

func (v *visit) findJob(jid string) *value.Map {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, job := range v.running {
		if job.JID == jid {
			return job.Load
		}
	}
	return value.NewMap()
}
