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

func (p *process) receive(job *protocol.Job) {
	if p.ctx.Err() != nil || !p.matches(job) {
		return
	}
	if p.fleet.config.OwnJobsOnly && !p.fleet.scope.owns(job) {
		p.observe(job, JobEvent{State: Ignored})
		return
	}
	p.start(job)
}

func (p *process) start(job *protocol.Job) {
	p.observe(job, JobEvent{State: Received})
	p.mu.Lock()
	p.running = append(p.running, job)
	p.mu.Unlock()
	var spawning time.Duration
	if entry, _ := p.fleet.config.Profile.Function(job.Function()); entry.Duration == nil && !profile.IsStateRun(job.Function()) {
		spawning = p.spawnTime()
	}
	p.workAfter(spawning, func() { p.answer(job) })
}

// workAfter starts work after a delay, or once the process stops. It has no goroutine meanwhile, since the stacks of a
// whole fleet that waits would take as much memory as its minions.
func (p *process) workAfter(delay time.Duration, work func()) {
	if delay <= 0 {
		p.work.Go(work)
		return
	}
	p.work.Add(1)
	waiting, cancel := context.WithTimeout(p.ctx, delay)
	context.AfterFunc(waiting, func() {
		defer p.work.Done()
		cancel()
		work()
	})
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

func (p *process) answer(job *protocol.Job) {
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.running = slices.DeleteFunc(p.running, func(other *protocol.Job) bool { return other == job })
	}()
	result, failed := p.perform(p.ctx, job)
	if p.ctx.Err() != nil {
		return
	}
	p.observe(job, JobEvent{State: Answered, Failed: failed})
	if _, err := p.link.Send(p.ctx, "_return", result, p.returnPatience()); err != nil {
		p.observe(job, JobEvent{State: Undelivered, Failed: failed, Err: err})
		if p.ctx.Err() == nil {
			p.fleet.config.Logger.Warn("a return was not delivered", "id", p.id, "jid", job.JID, "error", err)
		}
		return
	}
	p.observe(job, JobEvent{State: Acknowledged, Failed: failed})
}

// spawnTime is that in which a real minion forks and loads its modules.
func (p *process) spawnTime() time.Duration {
	return time.Duration(p.fleet.config.Profile.JobStart.At(p.draw()))
}

func (p *process) perform(ctx context.Context, job *protocol.Job) (whole protocol.Return, failed bool) {
	names, compound := job.Fun.([]any)
	if !compound {
		done := p.call(ctx, job, job.Function(), job.Arg)
		return returnOf(job, done), done.retcode != 0
	}
	results, retcodes, successes := value.NewMap(), value.NewMap(), value.NewMap()
	for i, name := range names {
		var args []any
		if i < len(job.Arg) {
			args, _ = job.Arg[i].([]any)
		}
		function := fmt.Sprint(name)
		done := p.call(ctx, job, function, args)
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
	if whole.FunArgs == nil {
		whole.FunArgs = []any{}
	}
	if profile.IsStateRun(job.Function()) {
		whole.Out = "highstate"
	}
	return whole
}

func (p *process) findJob(jid string) *value.Map {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, job := range p.running {
		if job.JID == jid && job.Load != nil {
			return job.Load
		}
	}
	return value.NewMap()
}

// otherJobs lists the published jobs that are running, but for those of one function.
func (p *process) otherJobs(function string) []any {
	p.mu.Lock()
	defer p.mu.Unlock()
	jobs := []any{}
	for _, job := range p.running {
		if job.Function() != function && job.Load != nil {
			jobs = append(jobs, job.Load)
		}
	}
	return jobs
}
