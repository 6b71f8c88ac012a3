package master

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

// pillarTimeout keeps an external source that hangs from holding its slot for good.
const pillarTimeout = 3 * time.Minute

// servePillar compiles the sender's pillar, and caches the grains that it sent.
func (m *Master) servePillar(ctx context.Context, r *Request) (any, error) {
	id, grains := r.minion.id, mapping(r.Load, "grains")
	if grains == nil {
		return nil, errors.New("a pillar request has no grains")
	}
	if m.cfg.FIPSMode && (r.envelope.EncAlgo != wire.OAEPSHA224 || r.envelope.SigAlgo != wire.PKCS1v15SHA224) {
		return nil, errors.New("a pillar request asks for SHA-1, which fips_mode forbids")
	}
	// Templates trust this grain, so it must be the id that was proved.
	grains.Set("id", id)
	wanted := pillar.Request{
		MinionID: id, Grains: grains,
		Saltenv: cmp.Or(text(r.Load, "saltenv"), text(r.Load, "env")), Pillarenv: text(r.Load, "pillarenv"),
		Override: mapping(r.Load, "pillar_override"), OnDemand: mapping(r.Load, "ext"),
		ExtraMinionData: mapping(r.Load, "extra_minion_data"),
	}
	if !m.pillarGate.enter(m.life.Done()) {
		return nil, errors.New("too many minions are waiting for pillar")
	}
	defer m.pillarGate.leave()
	limited, cancel := context.WithTimeout(ctx, pillarTimeout)
	defer cancel()
	compiled := m.trees.Pillar(limited, wanted, pyval.Truthy(r.Load.At("clean_cache")))
	if m.cfg.MinionDataCache {
		m.rememberData(ctx, wanted, compiled)
	}
	exchange := wire.PillarExchange{
		Version: r.envelope.Version, EncAlgo: r.envelope.EncAlgo, SigAlgo: r.envelope.SigAlgo, Nonce: r.nonce,
	}
	return exchange.Seal(m.identity.key, r.minion.key, compiled)
}

func (m *Master) rememberData(ctx context.Context, wanted pillar.Request, compiled *value.Map) {
	id := wanted.MinionID
	// Pillar targets and ACLs rest on the cache, so what a minion passed in stays out of it.
	if wanted.Override.Len() > 0 || wanted.OnDemand.Len() > 0 {
		known, _ := m.fleet.Cache.Data(id)
		compiled = known.Pillar
	}
	store := func(data *value.Map) error {
		return m.fleet.Cache.SaveData(id, minioncache.Data{Grains: mapping(data, "grains"), Pillar: mapping(data, "pillar")})
	}
	key, data := heldKey{kind: "data", minion: id}, value.NewMap("grains", wanted.Grains)
	if compiled != nil {
		data.Set("pillar", compiled)
	}
	m.held.take(key)
	if err := store(data); err != nil {
		held := m.holdWhileAccepted(key, data, store)
		slog.Error("Cannot store a minion's grains and pillar", "minion", id, "will_retry", held, "error", err)
	} else if m.cfg.MinionDataCacheEvents {
		m.fire(ctx, "minion/refresh/"+id, value.NewMap("Minion data cache refresh", id))
	}
}

// serveTops shares the gate of pillar, whose external sources cost the same.
func (m *Master) serveTops(ctx context.Context, r *Request) (any, error) {
	if m.cfg.MasterTops.Len() == 0 {
		return value.NewMap(), nil
	}
	if !m.pillarGate.enter(m.life.Done()) {
		return nil, errors.New("too many minions are waiting for master_tops")
	}
	defer m.pillarGate.leave()
	return m.trees.Tops(ctx, r.minion.id, mapping(r.Load, "opts")), nil
}
