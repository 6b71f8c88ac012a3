package state

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// orderingKinds lists the requisites that run other states first, in the order that they do.
// "prerequired" is the compiler's mark on the target of a prereq.
func orderingKinds() []string {
	return []string{
		"require", "require_any", "watch", "watch_any", "prereq",
		"onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any", "prerequired",
	}
}

func isRequisite(key string) bool { return key == "listen" || slices.Contains(orderingKinds(), key) }

func moduleOf(function string) string {
	module, _, _ := strings.Cut(function, ".")
	return module
}

// verdict is what a chunk's requisites say.
type verdict struct {
	skipped  *value.Map // the result, if the chunk must not run
	required []*Chunk
	// triggered says that a watched state changed. triggers lists those of plain watch.
	triggered bool
	triggers  []*Chunk
}

func skip(chunk *Chunk, result Result) verdict {
	return verdict{skipped: timed(func() *value.Map { return result.toMap(chunk.Name) })}
}

// prepare runs a chunk's requisites and judges their results.
func (r *run) prepare(ctx context.Context, current visit) verdict {
	chunk := current.chunk
	if ctx.Err() != nil {
		return skip(chunk, Failed("The state was not run: %v", context.Cause(ctx)))
	}
	groups, missing := r.resolve(current)
	if missing != "" {
		return skip(chunk, Failed("The following requisites were not found:\n%s", missing))
	}
	r.path = append(r.path, current)
	defer func() { r.path = r.path[:len(r.path)-1] }()
	for _, g := range groups {
		for _, entry := range g.entries {
			if cycle := r.runTargets(ctx, entry, g.kind == "prereq"); cycle != "" {
				return skip(chunk, Failed("Recursive requisite found: %s", cycle))
			}
		}
	}
	if r.stopped {
		return verdict{}
	}
	// Results are collected once all have started, so that parallel requisites overlap.
	for _, g := range groups {
		for _, entry := range g.entries {
			r.collect(ctx, entry, g.kind == "prereq")
		}
	}
	return r.judge(current, groups)
}

// runTargets stops at a cycle, and names it.
func (r *run) runTargets(ctx context.Context, entry *named, forecast bool) (cycle string) {
	for i := 0; i < len(entry.targets) && !entry.settled; i++ {
		target := entry.targets[i]
		if cycle := r.cycle(visit{chunk: target, forecast: forecast}); cycle != "" {
			return cycle
		}
		if forecast {
			r.forecast(ctx, target)
		} else {
			r.apply(ctx, target)
		}
	}
	return ""
}

func (r *run) collect(ctx context.Context, entry *named, forecast bool) {
	if entry.settled {
		return
	}
	entry.tally, entry.settled = tally{}, !forecast
	for _, target := range entry.targets {
		result := r.forecasts[target.Tag()]
		if !forecast {
			result = r.await(ctx, target)
		}
		entry.add(target, result)
		entry.settled = entry.settled && result != nil
	}
}

// find keeps a prereq's entry to itself, since that tallies forecasts.
func (r *run) find(ref reference, kind string) *named {
	if kind == "prereq" {
		return &named{targets: r.index.find(ref)}
	}
	if r.named[ref] == nil {
		r.named[ref] = &named{targets: r.index.find(ref)}
	}
	return r.named[ref]
}

// resolve finds the targets of each requisite, or describes those that name nothing.
func (r *run) resolve(current visit) (groups []group, missing string) {
	for _, kind := range orderingKinds() {
		if slices.Contains(r.disabled, kind) || kind == "prerequired" && current.forecast {
			continue
		}
		g, lost := group{kind: kind}, ""
		refs := references(current.chunk, kind)
		// Where there is no mod_watch to trigger, watching is requiring.
		if len(refs) > 0 && strings.HasPrefix(kind, "watch") && !r.has(current.chunk.Module+".mod_watch") {
			g.kind = strings.Replace(kind, "watch", "require", 1)
		}
		for _, ref := range refs {
			if found := r.find(ref, kind); len(found.targets) > 0 {
				g.entries = append(g.entries, found)
			} else if ref.module != "sls" || !current.chunk.high.hasFile(ref.pattern) {
				lost += fmt.Sprintf("%23s%s: %s\n", "", ref.module, ref.pattern)
			}
		}
		if lost != "" {
			missing += fmt.Sprintf("%19s%s:\n%s", "", g.kind, lost)
		}
		if len(g.entries) > 0 {
			groups = append(groups, g)
		}
	}
	return groups, missing
}

// cycle names the states that lead from next back to itself, if it is already being visited.
func (r *run) cycle(next visit) string {
	at := slices.Index(r.path, next)
	if at < 0 || !next.forecast && r.results.Has(next.chunk.Tag()) {
		return ""
	}
	var names []string
	for _, step := range append(slices.Clone(r.path[at:]), next) {
		names = append(names, step.chunk.Module+": "+step.chunk.ID)
	}
	return strings.Join(names, " -> ")
}

func (r *run) judge(current visit, groups []group) verdict {
	var v verdict
	var noForecast, noFailure, wantsChanges, gotChanges bool
	for _, g := range groups {
		t := g.tally()
		if t.blocks(g.kind) {
			return r.blocked(current, groups)
		}
		switch g.kind {
		case "prereq":
			noForecast = t.pending == 0
		case "onfail", "onfail_any":
			noFailure = noFailure || t.succeeded == t.total
		case "onfail_all":
			noFailure = noFailure || t.succeeded > 0
		case "onchanges", "onchanges_any":
			wantsChanges, gotChanges = true, gotChanges || len(t.changed) > 0
		case "require", "require_any":
			v.required = joined(v.required, g.targets())
		case "watch", "watch_any":
			v.required = joined(v.required, g.targets())
			v.triggered = v.triggered || len(t.changed) > 0
			if g.kind == "watch" {
				v.triggers = t.changed
			}
		}
	}
	switch {
	case noForecast:
		return skip(current.chunk, Done("No changes detected"))
	case noFailure:
		v = skip(current.chunk, Done("State was not run because onfail req did not change"))
	case wantsChanges && !gotChanges:
		v = skip(current.chunk, Done("State was not run because none of the onchanges reqs changed"))
	default:
		return v
	}
	v.skipped.Set("__state_ran__", false)
	return v
}

func (r *run) blocked(current visit, groups []group) verdict {
	// The target of a failed prereq reports its own test run, without the changes that never came.
	if forecast := r.forecasts[current.chunk.Tag()]; forecast != nil {
		result := forecast.Clone()
		result.Set("changes", value.NewMap())
		return verdict{skipped: result}
	}
	var failed []string
	listed := map[string]bool{}
	for _, g := range groups {
		for _, target := range g.tally().failed {
			if name := target.SLS + "." + target.ID; !listed[name] {
				failed, listed[name] = append(failed, name), true
			}
		}
	}
	return skip(current.chunk, Failed("One or more requisite failed: %s", strings.Join(failed, ", ")))
}
