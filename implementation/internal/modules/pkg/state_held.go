package pkg

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

func (j *job) holding(ctx context.Context, held bool) (result state.Result, err error) {
	wanted := map[string]bool{}
	manager, err := For(j.call.Env)
	if err != nil {
		return result, err
	}
	inventory, err := manager.Inventory(ctx)
	for name, isHeld := range inventory.Held {
		if isHeld && (held && j.Replace || !held && pyval.Truthy(j.Keywords.At("all"))) {
			wanted[name] = false
		}
	}
	for _, name := range j.requests.Names() {
		wanted[name] = held
	}
	var comments []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		var reports map[string]HoldReport
		if err == nil {
			reports, err = statecall.Ask[map[string]HoldReport](ctx, j.call, map[bool]string{true: "pkg.hold", false: "pkg.unhold"}[wanted[name]], function.Positional(name))
		}
		if report := reports[name]; report.Changes.Len() > 0 {
			result = result.With(name, report)
		} else if report.Result == nil {
			result.Outcome = state.WouldChange
		}
		comments = append(comments, reports[name].Comment)
	}
	result.Comment = strings.Join(comments, "\n")
	return result, err
}

func (j *job) watched(ctx context.Context) (state.Result, error) {
	watched := pyval.Str(j.Keywords.At("sfun"))
	j.Keywords.Delete("sfun")
	run, known := map[string]func(context.Context) (state.Result, error){"installed": j.installed, "latest": j.latest, "removed": j.removed, "purged": j.purged}[watched]
	if !known {
		return state.Failed("pkg.%s does not work with the watch requisite", watched), nil
	}
	return run(ctx)
}
