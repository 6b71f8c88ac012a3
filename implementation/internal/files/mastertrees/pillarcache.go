package mastertrees

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

const pillarCacheFormat = 1

// maxCachedEnvs bounds the environments cached for one minion.
const maxCachedEnvs = 16

// cachedPillars is the file CACHEDIR/pillar_cache/<id>.
type cachedPillars struct {
	Format  int            `salt:"format"`
	Entries []cachedPillar `salt:"entries"`
}

type cachedPillar struct {
	Pillarenv string     `salt:"pillarenv"`
	Saltenv   string     `salt:"saltenv"`
	Compiled  int64      `salt:"compiled"` // Unix milliseconds
	Pillar    *value.Map `salt:"pillar"`
}

// Pillar returns a minion's pillar, through pillar_cache if that is on. refresh
// discards what is cached first. A pillar with errors is never cached.
func (t *Trees) Pillar(ctx context.Context, request pillar.Request, refresh bool) *value.Map {
	mayBeEncrypted := request.Override.Len() > 0 && len(t.cfg.DecryptPillar) > 0
	if !t.cfg.PillarCache || request.OnDemand.Len() > 0 || mayBeEncrypted || !keystore.ValidID(request.MinionID) {
		return t.Compiler.Compile(ctx, request)
	}
	path, override := t.pillarCachePath(request.MinionID), request.Override
	request.Override = nil
	var live []cachedPillar
	if !refresh {
		live = t.livePillars(path)
	}
	for _, entry := range live {
		if entry.Pillarenv == request.Pillarenv && entry.Saltenv == request.Saltenv {
			return t.merge(entry.Pillar, override)
		}
	}
	compiled := t.Compiler.Compile(ctx, request)
	if !compiled.Has(pillar.ErrorsKey) && len(live) < maxCachedEnvs {
		live = append(live, cachedPillar{request.Pillarenv, request.Saltenv, time.Now().UnixMilli(), compiled})
	}
	packed, err := value.Pack(cachedPillars{Format: pillarCacheFormat, Entries: live}, value.Modern)
	if err == nil {
		err = atomicfile.Write(path, packed, 0o600)
	}
	if err != nil {
		slog.Warn("Cannot cache a pillar", "minion", request.MinionID, "error", errors.Join(err, t.ForgetPillar(request.MinionID)))
	}
	return t.merge(compiled, override)
}

func (t *Trees) merge(compiled, override *value.Map) *value.Map {
	if override.Len() == 0 {
		return compiled
	}
	return pyval.Merge(compiled, override, t.cfg.PillarMergingStrategy, t.cfg.PillarMergeLists)
}

// ForgetPillar drops a minion's entries from pillar_cache.
func (t *Trees) ForgetPillar(id string) error {
	if !keystore.ValidID(id) {
		return keystore.ErrInvalidID
	}
	return os.RemoveAll(t.pillarCachePath(id))
}

func (t *Trees) pillarCachePath(id string) string {
	return filepath.Join(t.cfg.CacheDir, "pillar_cache", id)
}

// livePillars treats a file that it cannot read, such as one of Salt's, as empty.
func (t *Trees) livePillars(path string) (live []cachedPillar) {
	packed, _ := os.ReadFile(path)
	stored, _ := value.Unpack(packed)
	var file cachedPillars
	if value.Decode(stored, &file) != nil || file.Format != pillarCacheFormat {
		return nil
	}
	for _, entry := range file.Entries {
		if entry.Pillar != nil && time.Since(time.UnixMilli(entry.Compiled)) < t.cfg.PillarCacheTTL {
			live = append(live, entry)
		}
	}
	return live
}
