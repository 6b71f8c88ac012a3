package master

import (
	"context"
	"log/slog"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/execution/schedule"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
)

// rotationPoll is how soon an idle master notices that salt-key wants a new AES key.
const rotationPoll = time.Second

// briefRetention is the least time that a client has to read the request of a job that is not cached.
const briefRetention = 5 * time.Second

func (m *Master) startMaintenance() {
	if m.cluster == nil {
		keystore.TakeRotationRequest(m.cfg.CacheDir) // the key is new already
	}
	m.every(rotationPoll, m.rotateIfAsked)
	m.every(heldInterval, func(context.Context) { m.held.retryAll() })
	if m.cfg.PublishSession > 0 && m.cluster == nil {
		// Salt rotates in its maintenance loop, so we never rotate more often than loop_interval. A minion that is two keys behind loses the job.
		m.every(max(m.cfg.PublishSession, m.cfg.LoopInterval), m.rotate)
	}
	m.tasks.Go(func() { m.expire(m.life) })
	// A pass reads every job's folder, so a long retention makes passes rare.
	m.every(max(m.cfg.LoopInterval, min(m.retention()/24, time.Hour)), m.expire)
	m.keepFetching(m.cfg.GitFSUpdateInterval, m.trees.UpdateFiles)
	m.keepFetching(m.cfg.GitPillarUpdateInterval, m.trees.UpdatePillar)
	if m.cfg.PresenceEvents {
		m.every(m.cfg.LoopInterval, m.presenceReporter())
	}
}

// every repeats work until the master stops. An interval of 0 means never.
func (m *Master) every(interval time.Duration, work func(context.Context)) {
	if interval <= 0 {
		return
	}
	m.tasks.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				work(m.life)
			case <-m.life.Done():
				return
			}
		}
	})
}

// retention is how long a job's folder stays, or 0 for ever. With the cache off, a job's request is still stored,
// because Salt's salt command reads it just after publishing; "for ever" would then fill the disk for nothing.
func (m *Master) retention() time.Duration {
	if !m.cfg.JobCache && m.cfg.KeepJobs <= 0 {
		return max(m.cfg.LoopInterval, briefRetention)
	}
	return m.cfg.KeepJobs
}

func (m *Master) expire(ctx context.Context) {
	m.eauth.RemoveExpiredTokens()
	defer func() {
		if err := m.returners.Expire(ctx); err != nil && ctx.Err() == nil {
			slog.Error("master_job_cache cannot remove old jobs", "error", err)
		}
	}()
	if m.retention() <= 0 {
		return
	}
	if _, err := m.jobs.Expire(time.Now().Add(-m.retention())); err != nil {
		slog.Error("Cannot remove old jobs", "error", err)
	}
}

// keepFetching runs a git update now and then at an interval.
func (m *Master) keepFetching(interval time.Duration, update func(context.Context) error) {
	fetch := func(ctx context.Context) {
		if err := update(ctx); err != nil && ctx.Err() == nil {
			slog.Error("A git remote keeps its last content", "error", err)
		}
	}
	m.tasks.Go(func() { fetch(m.life) })
	m.every(interval, fetch)
}

// startSchedule runs the runners of the schedule option.
func (m *Master) startSchedule() {
	if m.cfg.Schedule.Len() == 0 {
		return
	}
	scheduler := schedule.New(func(ctx context.Context, job schedule.Job) {
		result := m.runners.Run(ctx, masterjob.Call{Function: job.Function, Args: job.Args, User: m.cfg.User})
		if result.Err != nil && ctx.Err() == nil {
			slog.Error("A scheduled runner failed", "name", job.Name, "error", result.Err)
		}
	})
	if err := scheduler.Set(m.cfg.Schedule, m.cfg.Whens); err != nil {
		slog.Error(err.Error())
	}
	m.tasks.Go(func() { scheduler.Serve(m.life) })
}
