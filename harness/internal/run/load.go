package run

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/step"
	"github.com/saltsim/saltsim/reports/x/result"
)

// searchedFleet is where a search on a master of our own ends, unless --minions or the open-file limit says otherwise.
const searchedFleet = 10_000

// LargestFleet is the most minions that a search for capacity tries by default.
func LargestFleet() int {
	minions := searchedFleet
	for minions > 100 && CheckOpenFiles(minions) != nil {
		minions -= 100
	}
	return minions
}

// PlayLoad plays a single trial of a load plan, on a running master if deployment is set.
func (r *Runner) PlayLoad(ctx context.Context, t Trial, load step.LoadOptions, deployment *site.Deployment) (result.Scenario, error) {
	if deployment == nil {
		wanted, err := t.Scenario()
		if err != nil {
			return result.Scenario{}, err
		}
		if lacking := r.placementOf(t).Lacks(ctx, wanted); lacking != "" {
			return r.skip(t, lacking), nil
		}
	}
	load.Holds, load.Judge = check.LevelHolds, check.ThresholdsSoFar
	t.load, t.deployment = load, deployment
	return r.playOn(ctx, t, t.Transport())
}
