package master

import (
	"context"
	"log/slog"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

// rotationPoll is how soon an idle master notices that salt-key wants a new AES key.
const rotationPoll = time.Second

func (m *Master) startMaintenance() {
	keystore.TakeRotationRequest(m.cfg.CacheDir) // the key is new already
	m.every(rotationPoll, m.rotateIfAsked)
	m.every(m.cfg.PublishSession, m.rotate)
	m.tasks.Go(func() { m.expire(m.life) })
	// A pass reads every job's folder, so a long retention makes passes rare.
	m.every(max(m.cfg.LoopInterval, min(m.cfg.KeepJobs/24, time.Hour)), m.expire)
	m.keepFetching(m.cfg.GitFSUpdateInterval, m.site.UpdateFiles)
	m.keepFetching(m.cfg.GitPillarUpdateInterval, m.site.UpdatePillar)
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

func (m *Master) rotateIfAsked(ctx context.Context) {
	if m.channel.replaceKeyIf(func() bool { return keystore.TakeRotationRequest(m.cfg.CacheDir) }) {
		m.announceRotation(ctx)
	}
}

func (m *Master) rotate(ctx context.Context) {
	m.channel.replaceKeyIf(func() bool { return true })
	m.announceRotation(ctx)
}

func (m *Master) announceRotation(ctx context.Context) {
	slog.Info("Rotated the AES key")
	m.metrics.rotations.Add(1)
	m.roster.prune()
	for _, subscriber := range m.publisher.Subscribers() {
		if subscriber.Proven && !m.roster.has(subscriber.ID) {
			m.publisher.Disconnect(subscriber.ID)
		}
	}
	m.fire(ctx, "key", value.NewMap("rotate_aes_key", true))
	if m.cfg.PingOnRotate {
		ping := &order{load: value.NewMap("fun", "test.ping", "tgt", "*"), by: client{name: m.cfg.User, unlimited: true}}
		if _, err := m.publish(ctx, ping); err != nil {
			slog.Warn("Cannot ping after the rotation", "error", err)
		}
	}
}

func (m *Master) expire(context.Context) {
	m.eauth.RemoveExpiredTokens()
	if m.cfg.KeepJobs <= 0 {
		return
	}
	if _, err := m.jobs.Expire(time.Now().Add(-m.cfg.KeepJobs)); err != nil {
		slog.Error("Cannot remove old jobs", "error", err)
	}
}

// setOpenFileLimit applies max_open_files. Unless that is set, the limit stays
// at the hard limit, where Go puts it.
func setOpenFileLimit(cfg *config.Master, minions int) {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return
	}
	if wanted := uint64(cfg.MaxOpenFiles); cfg.Given.Has("max_open_files") && cfg.MaxOpenFiles > 0 {
		next := syscall.Rlimit{Cur: wanted, Max: max(wanted, limit.Max)}
		if syscall.Setrlimit(syscall.RLIMIT_NOFILE, &next) == nil {
			limit = next
		} else {
			slog.Warn("max_open_files is above the hard limit, which this user cannot raise",
				"max_open_files", wanted, "limit", limit.Max)
		}
	}
	// Each minion holds two connections, and more while it runs a job.
	if needed := uint64(3*minions + 64); limit.Cur < needed {
		slog.Warn("The open-file limit is too low for the accepted minions; raise max_open_files",
			"minions", minions, "limit", limit.Cur, "needed", needed)
	}
}
