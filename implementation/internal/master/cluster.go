package master

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/master/cluster"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

// observe passes this master's own events on, before whatever fired them is acknowledged.
func (m *Master) observe(event eventbus.Packed) {
	if m.cluster != nil {
		if cluster.FromPeer(event) {
			return
		}
		m.cluster.Forward(event)
	}
	m.returners.SaveEvent(event.Tag, event.Data)
}

// takeFromPeer puts another master's event on the bus, and sends that master's jobs to the minions connected here.
func (m *Master) takeFromPeer(ctx context.Context, event eventbus.Event) {
	m.fire(ctx, event.Tag, event.Data)
	job := event.Data
	if event.Tag == cluster.RotationTag {
		m.dropFormerMinions()
	}
	if event.Tag != "salt/job/"+text(job, "jid")+"/publish" {
		return
	}
	job.Delete(cluster.PeerField)
	job.Delete("_stamp")
	job.Delete("serial")
	o := &outgoingJob{load: &publishLoad{Tgt: job.At("tgt"), TgtType: cmp.Or(text(job, "tgt_type"), "glob")}}
	if o.matchesByID() {
		o.Selection, _ = m.fleet.Select(minioncache.Query{Target: o.load.Tgt, Type: o.load.TgtType}) // without them it goes to all
	}
	if err := m.channel.send(job, o.addressees()); err != nil {
		slog.Error("Cannot publish another master's job", "jid", text(job, "jid"), "error", err)
	}
}

// rotateSharedKey replaces the cluster's AES key if told to, if salt-key asks for that, or if the key is too old.
func (m *Master) rotateSharedKey(ctx context.Context, now bool) {
	lifetime := time.Duration(0)
	if m.cfg.PublishSession > 0 {
		lifetime = max(m.cfg.PublishSession, m.cfg.LoopInterval)
	}
	if now {
		if err := keystore.RequestRotation(m.cfg.CacheDir, m.cfg.ID); err != nil {
			slog.Error("Cannot ask for a new AES key", "error", err)
		}
	}
	rotated, err := m.channel.shared.ReplaceIfDue(m.cfg.CacheDir, lifetime)
	if err != nil {
		slog.Error("Cannot replace the cluster's AES key", "error", err)
	} else if rotated {
		m.fire(ctx, cluster.RotationTag, value.NewMap(cluster.RotationTag, true))
		m.announceRotation(ctx)
	}
}

// newJID returns a job id that no other master of the cluster can choose: each has its own share of the microseconds.
func (m *Master) newJID() string {
	if m.cluster == nil {
		return jobcache.NewJID()
	}
	place, _ := slices.BinarySearch(m.cfg.ClusterPeers, m.cfg.ID)
	return jobcache.NewJIDAmong(place, len(m.cfg.ClusterPeers)+1)
}
