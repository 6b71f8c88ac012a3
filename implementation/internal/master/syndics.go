package master

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

// loadFormerSyndics reads which syndics have relayed to this master before, so that a site taken over
// from Salt keeps working. It is read once: no minion can add itself.
func (m *Master) loadFormerSyndics() {
	if !m.cfg.OrderMasters || m.cfg.Given.Has("trusted_syndics") {
		return
	}
	files, _ := os.ReadDir(m.cfg.SyndicDir) // without the folder there are none
	for _, file := range files {
		if m.roster.has(file.Name()) {
			m.formerSyndics = append(m.formerSyndics, file.Name())
		}
	}
	if len(m.formerSyndics) == 0 {
		slog.Warn("No syndic may relay returns yet. Name them in the master's configuration, as in trusted_syndics: [ID, ID]")
		return
	}
	slog.Warn("Only the syndics that have relayed returns here before may do so. Check them, and set " + trustSetting(m.formerSyndics))
}

// trustSetting is the line of configuration that trusts these syndics.
func trustSetting(ids []string) string {
	return "trusted_syndics: " + pyval.Repr(value.From(ids))
}

// isSyndic reports whether a minion may relay for others at all. Nothing on the wire tells a syndic from a minion.
func (m *Master) isSyndic(sender string) bool {
	return m.cfg.OrderMasters && (slices.Contains(m.formerSyndics, sender) ||
		slices.ContainsFunc(m.cfg.TrustedSyndics, func(glob string) bool { return pyval.Fnmatch(sender, glob) }))
}

// mayReportFor reports whether sender may report in id's name. A syndic that
// trusted_syndics does not name may speak only for minions that have no key here.
func (m *Master) mayReportFor(sender, id string) bool {
	return sender == id || m.isSyndic(sender) && keystore.ValidID(id) && (len(m.cfg.TrustedSyndics) > 0 || !m.roster.has(id))
}

func (m *Master) takeSyndicReturns(ctx context.Context, r *Request) (any, error) {
	syndic := r.minion.id
	if !m.isSyndic(syndic) {
		setting := trustSetting(slices.Concat(m.cfg.TrustedSyndics, m.formerSyndics, []string{syndic}))
		slog.Error("Refused returns that a minion relayed for others. If it is a syndic, set order_masters: True and "+
			setting+", and restart the master", "minion", syndic)
		return false, nil
	}
	if !m.acceptsSignature(r) {
		return false, nil
	}
	batches, several := r.Load.At("load").([]any)
	if !several {
		batches = []any{r.Load}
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
		m.returners.SaveJob(ctx, jid, job, nil)
	}
	for key, entry := range mapping(batch, "return").All() {
		id := pyval.Str(key)
		if !m.mayReportFor(syndic, id) {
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
