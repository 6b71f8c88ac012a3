package master

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/keystore"
	"github.com/saltsim/saltsim/implementation/internal/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// isSyndic reports whether a minion may relay for others at all.
func (m *Master) isSyndic(sender string) bool {
	return m.cfg.OrderMasters && (len(m.cfg.TrustedSyndics) == 0 ||
		slices.ContainsFunc(m.cfg.TrustedSyndics, func(glob string) bool { return pyval.Fnmatch(sender, glob) }))
}

// speaksFor reports whether sender may report in id's name. Nothing on the wire
// tells a syndic from a minion, so one that trusted_syndics does not name may
// speak only for minions that have no key here.
func (m *Master) speaksFor(sender, id string) bool {
	return sender == id || m.isSyndic(sender) && keystore.ValidID(id) && (len(m.cfg.TrustedSyndics) > 0 || !m.roster.has(id))
}

func (m *Master) takeSyndicReturns(ctx context.Context, r *request) (any, error) {
	syndic := r.minion.id
	if !m.isSyndic(syndic) {
		slog.Warn("Dropped a syndic's returns: check order_masters and trusted_syndics", "minion", syndic)
		return false, nil
	}
	if !m.acceptsSignature(r) {
		return false, nil
	}
	batches, several := r.load.At("load").([]any)
	if !several {
		batches = []any{r.load}
	}
	problems := []error{m.rememberSyndic(syndic)}
	for _, batch := range batches {
		if batch, ok := batch.(*value.Map); ok {
			problems = append(problems, m.takeSyndicBatch(ctx, syndic, batch))
		}
	}
	return nil, errors.Join(problems...)
}

// rememberSyndic leaves the file by which the salt command knows to wait for syndics.
func (m *Master) rememberSyndic(id string) error {
	path := filepath.Join(m.cfg.SyndicDir, id)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return atomicfile.Write(path, nil, 0o644)
}

func (m *Master) takeSyndicBatch(ctx context.Context, syndic string, batch *value.Map) error {
	jid := text(batch, "jid")
	var problems []error
	if job := mapping(batch, "load"); job.Len() > 0 && m.cfg.JobCache && jobcache.ValidJID(jid) && !m.jobs.Has(jid) {
		problems = append(problems, m.jobs.SaveJob(jid, job, nil))
	}
	for key, entry := range mapping(batch, "return").All() {
		id := pyval.Str(key)
		if !m.speaksFor(syndic, id) {
			slog.Warn("Dropped a relayed return for a minion with a key of its own here; trusted_syndics can allow it",
				"syndic", syndic, "minion", clip(id))
			continue
		}
		load := value.NewMap("jid", jid, "id", id)
		if result, ok := entry.(*value.Map); ok && result.Has("return") {
			copyFields(load, result, "return", "retcode", "success", "out", "metadata")
		} else {
			load.Set("return", entry)
		}
		copyFields(load, batch, "fun", "fun_args", "out", "master_id")
		problems = append(problems, m.finishJob(ctx, id, load))
	}
	return errors.Join(problems...)
}
