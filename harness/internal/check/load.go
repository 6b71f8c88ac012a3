package check

import (
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
)

// load sums up the load steps, and is nil if there are none.
func (j judge) load() *result.Load { return nil }

func (j judge) threshold(c *scenario.Threshold) result.Check { return notFinished(c.Step) }
