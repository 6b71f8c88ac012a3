package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/returner"
	"github.com/saltsim/saltsim/implementation/value"
)

// withReturner gives use the returner that stores jobs, if there is one. What it has comes on top of the local cache,
// which also has all that is still on its way there.
func (e *env) withReturner(ctx context.Context, choice cacheChoice, use func(returner.Store) error) error {
	name := cmp.Or(choice.Source, e.config.ExtJobCache, e.config.MasterJobCache)
	if name == "" || name == config.LocalCache {
		return nil
	}
	content, err := e.trees()
	if err != nil {
		return err
	}
	store, err := returner.Open(ctx, name, e.config, content.Extensions(pyhost.Returners))
	if errors.Is(err, returner.ErrNotAvailable) && choice.Source == "" {
		return nil // the master has said so, and keeps its jobs itself
	} else if err != nil {
		return err
	}
	defer store.Close()
	if err := use(store); err != nil {
		return fmt.Errorf("returner %s: %w", name, err)
	}
	return nil
}

// addFromReturner fails only for a job that the local cache lacks, or if the caller has chosen the returner.
func (e *env) addFromReturner(ctx context.Context, choice cacheChoice, job *storedJob) error {
	err := e.withReturner(ctx, choice, func(store returner.Store) (err error) {
		if job.load == nil {
			if job.load, err = store.Load(ctx, job.jid); err != nil {
				return err
			}
		}
		job.whole, err = store.Returns(ctx, job.jid)
		return err
	})
	local := map[string]bool{}
	for _, answer := range job.returns {
		local[answer.Minion] = true
	}
	for key, entry := range job.whole.All() {
		answer := jobcache.Return{Minion: pyval.Str(key), Value: entry}
		if fields, ok := entry.(*value.Map); ok && fields.Has("return") {
			answer.Value, answer.Retcode, answer.Success = fields.At("return"), fields.At("retcode"), fields.At("success")
			answer.Out, _ = fields.At("out").(string)
		}
		if !local[answer.Minion] {
			job.returns = append(job.returns, answer)
		}
	}
	if err != nil && job.load != nil && choice.Source == "" {
		slog.Warn("Showing only what the master's own job cache has", "error", err)
		return nil
	}
	return err
}

// summaries describes every job, in the order of their ids.
func (e *env) summaries(ctx context.Context, choice cacheChoice) (*value.Map, error) {
	cache := jobcache.Open(e.config.CacheDir, e.config.HashType)
	jobs, err := cache.List()
	if err != nil {
		return nil, err
	}
	byID := map[string]*value.Map{}
	err = e.withReturner(ctx, choice, func(store returner.Store) error {
		stored, err := store.Jobs(ctx, summarise)
		for jid, entry := range stored.All() {
			if summary, ok := entry.(*value.Map); ok {
				byID[pyval.Str(jid)] = summary
			}
		}
		return err
	})
	if err != nil && choice.Source != "" {
		return nil, err
	} else if err != nil {
		slog.Warn("Listing only what the master's own job cache has", "error", err)
	}
	for _, job := range jobs {
		byID[job.JID] = summarise(job.JID, job.Load)
		if ended := cache.EndTime(job.JID); ended != "" {
			byID[job.JID].Set("EndTime", ended)
		}
	}
	all := value.NewMap()
	for _, jid := range slices.Sorted(maps.Keys(byID)) {
		all.Set(jid, byID[jid])
	}
	return all, nil
}
