package saltsim

import (
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
)

// admission refuses the caller's code, at the start and in each later step, on a site that could not be confined.
type admission struct {
	place     placement.Placement
	withTrees bool
}

func (a admission) admit(wanted *scenario.Scenario) error {
	return a.place.Admit(wanted, false, a.withTrees, "Options.Unconfined")
}
