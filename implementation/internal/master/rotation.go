package master

import (
	"context"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

func (m *Master) rotateIfAsked(ctx context.Context) {
	if m.cluster != nil {
		m.rotateSharedKey(ctx, false)
		return
	}
	if m.channel.replaceKeyIf(func() bool { return keystore.TakeRotationRequest(m.cfg.CacheDir) }) {
		m.announceRotation(ctx)
	}
}

func (m *Master) rotate(ctx context.Context) {
	if m.cluster != nil {
		m.rotateSharedKey(ctx, true)
		return
	}
	m.channel.replaceKeyIf(func() bool { return true })
	m.announceRotation(ctx)
}

func (m *Master) announceRotation(ctx context.Context) {
	slog.Info("Rotated the AES key")
	m.metrics.rotations.Add(1)
	m.dropFormerMinions()
	m.fire(ctx, "key", value.NewMap("rotate_aes_key", true))
	if m.cfg.PingOnRotate {
		if err := m.publishOwn(ctx, value.NewMap("fun", "test.ping", "tgt", "*")); err != nil {
			slog.Warn("Cannot ping after the rotation", "error", err)
		}
	}
}

// dropFormerMinions forgets and disconnects those whose keys are gone.
func (m *Master) dropFormerMinions() {
	m.roster.prune()
	for _, subscriber := range m.publisher.Subscribers() {
		if subscriber.Proven && !m.roster.has(subscriber.ID) {
			m.publisher.Disconnect(subscriber.ID)
		}
	}
}
