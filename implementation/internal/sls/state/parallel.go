package state

import (
	"context"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

func isParallel(chunk *Chunk) bool { return pyval.Truthy(chunk.Low.At("parallel")) }

// launch starts a parallel state. await collects its result.
func (r *run) launch(chunk *Chunk, work func() *value.Map) {
	done := make(chan *value.Map, 1)
	r.parallel[chunk.Tag()] = done
	r.record(chunk, value.NewMap())
	go func() {
		done <- work()
		select {
		case r.ended <- struct{}{}:
		default:
		}
	}()
}

// offer applies a chunk, but postpones a parallel one whose requisites still run, so that it holds up no other.
// askers are the chunks that need it.
func (r *run) offer(ctx context.Context, chunk *Chunk, askers []*Chunk) {
	if slices.Contains(r.postponed, chunk) || r.results.Has(chunk.Tag()) {
		return
	}
	needed := r.parallelRequisites(chunk)
	for _, target := range needed {
		if !slices.Contains(askers, target) {
			r.offer(ctx, target, append(askers, chunk))
		}
	}
	if slices.ContainsFunc(needed, r.isUnderWay) {
		r.postponed = append(r.postponed, chunk)
	} else {
		r.apply(ctx, chunk)
	}
}

// startPostponed offers the postponed chunks again. Each comes after those that it waits for.
func (r *run) startPostponed(ctx context.Context) {
	waiting := r.postponed
	r.postponed = nil
	for _, chunk := range waiting {
		r.offer(ctx, chunk, nil)
	}
}

// parallelRequisites lists the parallel states for which a parallel one waits.
func (r *run) parallelRequisites(chunk *Chunk) (needed []*Chunk) {
	if !isParallel(chunk) {
		return nil
	}
	groups, missing := r.resolve(visit{chunk: chunk})
	for _, g := range groups {
		for _, target := range g.targets() {
			if missing == "" && g.kind != "prereq" && g.kind != "prerequired" && isParallel(target) {
				needed = append(needed, target)
			}
		}
	}
	return needed
}

func (r *run) isUnderWay(chunk *Chunk) bool {
	done, launched := r.parallel[chunk.Tag()]
	return launched && len(done) == 0 || slices.Contains(r.postponed, chunk)
}

// await returns a chunk's result, or nil if it has none, first waiting if it runs in parallel.
func (r *run) await(ctx context.Context, chunk *Chunk) *value.Map {
	result, _ := r.results.At(chunk.Tag()).(*value.Map)
	if done, ok := r.parallel[chunk.Tag()]; ok {
		delete(r.parallel, chunk.Tag())
		for key, val := range (<-done).All() {
			result.Set(key, val)
		}
		result.Set("__parallel__", true)
		r.finish(ctx, chunk, result)
	}
	return result
}
