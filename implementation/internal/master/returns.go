package master

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/master/cluster"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// Job ids with a meaning of their own: allocate one, and store nothing.
const (
	jidRequest = "req"
	jidNoCache = "nocache"
)

func (m *Master) takeReturn(ctx context.Context, r *Request) (any, error) {
	if !m.acceptsSignature(r) {
		return false, nil
	}
	// Salt 3008 lets a minion answer for the resources that it manages. Nothing here can check that it does.
	if resource := r.Load.At("resource_id"); resource != nil && resource != r.minion.id {
		slog.Warn("Dropped a resource's return: saltgo's master has no resources", "minion", r.minion.id, "resource", clip(pyval.Str(resource)))
		return nil, nil
	}
	return nil, m.finishJob(ctx, r.minion.id, r.Load)
}

// acceptsSignature applies the options about minion_sign_messages.
func (m *Master) acceptsSignature(r *Request) bool {
	signed := r.Load.Has("sig")
	switch {
	case !signed && m.cfg.RequireMinionSignMessages:
		slog.Error("Dropped a return without the signature that require_minion_sign_messages demands", "minion", r.minion.id)
		return false
	case !signed || hasValidSignature(r, m.cfg.FIPSMode):
		return true
	}
	slog.Warn("A return has a bad signature", "minion", r.minion.id, "dropped", m.cfg.DropMessagesSignatureFail)
	return !m.cfg.DropMessagesSignatureFail
}

// hasValidSignature allows for releases that sign before adding ts, and always with SHA-1.
func hasValidSignature(r *Request, fips bool) bool {
	algorithms := []string{r.envelope.SigAlgo, wire.PKCS1v15SHA1}
	if fips {
		algorithms = []string{wire.PKCS1v15SHA224}
	}
	early := r.Load.Clone()
	early.Delete("ts")
	return slices.ContainsFunc([]*value.Map{r.Load, early}, func(load *value.Map) bool {
		covered, err := wire.SignedBytes(load)
		return err == nil && slices.ContainsFunc(algorithms, func(algorithm string) bool {
			return r.minion.key.Verify(algorithm, covered, wire.Bytes(r.Load.At("sig"))) == nil
		})
	})
}

// finishJob stores a minion's return and then announces it, so that whoever
// misses the event finds it in the cache. An error means that it was not stored.
func (m *Master) finishJob(ctx context.Context, id string, load *value.Map) error {
	jid := text(load, "jid")
	if !jobcache.ValidJID(jid) || !load.Has("return") {
		slog.Warn("Dropped a return without a result or a valid job id", "minion", id, "jid", clip(jid))
		return nil
	}
	allocated := jid == jidRequest
	if allocated {
		jid = m.newJID()
		load.Set("jid", jid)
		load.Set("tgt", id)
		load.Set("tgt_type", "glob")
		if !load.Has("arg") {
			load.Set("arg", list(load, "fun_args"))
		}
	}
	load.Delete("_stamp")
	load.Delete(cluster.PeerField)
	if held, err := m.held.retry(returnKey(jid, id)); held {
		return err // this is a copy of a return that has been announced
	}
	store := m.returnStorer(jid, id)
	err := store(load)
	// If there is no room, rely on the minion to send it again. Do so too for a job without an id, whose repeats look like new jobs.
	if err != nil && (allocated || !m.held.add(returnKey(jid, id), load, store)) {
		return err
	}
	slog.Debug("Got a return", "minion", id, "jid", jid)
	m.fire(ctx, "salt/job/"+jid+"/ret/"+id, load)
	if pyval.Truthy(load.At("retcode")) {
		m.fireStateFailures(ctx, jid, id, load)
	}
	return err
}

// returnStorer returns a function that gives a return to the job cache and to the returners. After a failure it can be
// called again, and then does only what is left.
func (m *Master) returnStorer(jid, id string) func(*value.Map) error {
	unpublished := m.returners.TakesReturns() && !m.jobs.Has(jid)
	cached := false
	return func(load *value.Map) error {
		if !cached {
			if err := m.storeReturn(jid, id, load); err != nil {
				return err
			}
			cached = true
		}
		if !m.keepsReturn(jid, load) {
			return nil
		}
		return m.returners.SaveReturn(jid, load, unpublished)
	}
}

func (m *Master) keepsReturn(jid string, load *value.Map) bool {
	return m.cfg.JobCache && jid != jidNoCache && load.At("nocache") != true
}

// holdReturn keeps a runner's result that the job cache did not take, and reports whether there was room.
func (m *Master) holdReturn(jid, id string, load *value.Map) bool {
	return m.held.add(returnKey(jid, id), load, func(load *value.Map) error { return m.storeReturn(jid, id, load) })
}

func (m *Master) storeReturn(jid, id string, load *value.Map) error {
	if !m.keepsReturn(jid, load) {
		return nil
	}
	err := m.jobs.SaveReturn(jid, jobcache.Return{
		Minion: id, Value: load.At("return"), Retcode: load.At("retcode"), Success: load.At("success"), Out: text(load, "out"),
	}, load)
	if err == nil && m.cfg.JobCacheStoreEndtime {
		err = m.jobs.SaveEndTime(jid, jobcache.FormatTime(time.Now()))
	}
	return err
}

// fireStateFailures fires two events for each failed state, for the two functions for which Salt does.
func (m *Master) fireStateFailures(ctx context.Context, jid, id string, load *value.Map) {
	for i, name := range append([]any{load.At("fun")}, list(load, "fun")...) {
		if name != "state.highstate" && name != "state.sls" {
			continue
		}
		results, retcode := load.At("return"), load.At("retcode")
		if compound := i > 0; compound {
			results, retcode = partOf(results, name, i-1), partOf(retcode, name, i-1)
		}
		states, _ := results.(*value.Map)
		for key, result := range states.All() {
			state, _ := result.(*value.Map)
			parts := strings.Split(pyval.Str(key), "_|-")
			if state.At("result") != false || !pyval.Truthy(retcode) {
				continue
			}
			failed := parts[0] + "." + parts[len(parts)-1]
			event := state.Clone()
			event.Set("retcode", retcode)
			// The minion chose this name, so it must not pass for any other kind of tag.
			if !strings.Contains(failed, "/") {
				m.fireFor(ctx, id, failed, event)
			}
			copyFields(event, value.NewMap("jid", jid, "id", id, "success", false, "return", "Error: "+failed, "fun", name),
				"jid", "id", "success", "return", "fun")
			copyFields(event, load, "user")
			m.fireFor(ctx, id, "salt/job/"+jid+"/sub/"+id+"/error/"+pyval.Str(name), event)
		}
	}
}

// partOf picks one function's share of a compound result, which is keyed by name or in order.
func partOf(whole, name any, index int) any {
	if ordered, ok := whole.([]any); ok && index < len(ordered) {
		return ordered[index]
	}
	byName, _ := whole.(*value.Map)
	return byName.At(name)
}
