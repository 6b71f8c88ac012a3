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

// group is one kind of requisite of a chunk, with the states that it names.
type group struct {
	kind    string
	targets []*Chunk
	results []*value.Map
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
		for _, target := range g.targets {
			next := visit{chunk: target, forecast: g.kind == "prereq"}
			if cycle := r.cycle(next); cycle != "" {
				return skip(chunk, Failed("Recursive requisite found: %s", cycle))
			}
			if next.forecast {
				r.forecast(ctx, target)
			} else {
				r.apply(ctx, target)
			}
		}
	}
	if r.stopped {
		return verdict{}
	}
	// Results are collected once all have started, so that parallel requisites overlap.
	for i, g := range groups {
		for _, target := range g.targets {
			result := r.forecasts[target.Tag()]
			if g.kind != "prereq" {
				result = r.await(ctx, target)
			}
			groups[i].results = append(groups[i].results, result)
		}
	}
	return r.judge(current, groups)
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
			found := r.index.find(ref)
			if len(found) == 0 && (ref.module != "sls" || !current.chunk.high.hasFile(ref.pattern)) {
				lost += fmt.Sprintf("%23s%s: %s\n", "", ref.module, ref.pattern)
			}
			g.targets = append(g.targets, found...)
		}
		if lost != "" {
			missing += fmt.Sprintf("%19s%s:\n%s", "", g.kind, lost)
		}
		if len(g.targets) > 0 {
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

func (g group) count(test func(result *value.Map) bool) (n int) {
	for _, result := range g.results {
		if test(result) {
			n++
		}
	}
	return n
}

func isFailure(result *value.Map) bool { return result.At("result") == false }
func isSuccess(result *value.Map) bool { return result.At("result") == true }
func isPending(result *value.Map) bool { return result.At("result") == nil }
func didSucceed(result *value.Map) bool {
	return !isFailure(result) && result.At("__state_ran__") != false
}
func didChange(result *value.Map) bool { return !isFailure(result) && hasChanges(result) }

// blocks reports whether a failure among the group's states keeps the dependent from running.
func (g group) blocks() bool {
	switch g.kind {
	case "onfail", "onfail_any", "onfail_all":
		return false
	case "require_any", "watch_any":
		return g.count(isFailure) > 0 && g.count(didSucceed) == 0
	case "onchanges_any":
		return g.count(isFailure) > 0 && g.count(didChange) == 0
	}
	return g.count(isFailure) > 0
}

func (r *run) judge(current visit, groups []group) verdict {
	var v verdict
	var noForecast, noFailure, wantsChanges, gotChanges bool
	for _, g := range groups {
		if g.blocks() {
			return r.blocked(current, groups)
		}
		switch g.kind {
		case "prereq":
			noForecast = g.count(isPending) == 0
		case "onfail", "onfail_any":
			noFailure = noFailure || g.count(isSuccess) == len(g.results)
		case "onfail_all":
			noFailure = noFailure || g.count(isSuccess) > 0
		case "onchanges", "onchanges_any":
			wantsChanges, gotChanges = true, gotChanges || g.count(didChange) > 0
		case "require", "require_any":
			v.required = append(v.required, g.targets...)
		case "watch", "watch_any":
			v.required = append(v.required, g.targets...)
			for i, result := range g.results {
				v.triggered = v.triggered || didChange(result)
				if didChange(result) && g.kind == "watch" {
					v.triggers = append(v.triggers, g.targets[i])
				}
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
	for _, g := range groups {
		for i, result := range g.results {
			if isFailure(result) {
				failed = appendNew(failed, g.targets[i].SLS+"."+g.targets[i].ID)
			}
		}
	}
	return skip(current.chunk, Failed("One or more requisite failed: %s", strings.Join(failed, ", ")))
}
