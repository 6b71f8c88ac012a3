package load

import (
	"math"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
)

// What a search for capacity can step up.
const (
	Fleet = "fleet"
	Rate  = "rate"
)

const (
	// MaxLevels bounds a search.
	MaxLevels = 200
	// Without a step of its own, a search grows by half each time, from firstFleet or a quarter of a smaller fleet.
	growth     = 1.5
	firstFleet = 100
)

// Search steps up the fleet to its full size, or the rates to their limit.
type Search struct {
	Of string
	// Step, if set, is the first level and the distance to each next.
	Step float64
}

// Stages are the levels that take the place of a step's stages. The last of those gives their duration.
func (s Search) Stages(workload *plan.Workload, fleet int) []plan.Stage {
	model := workload.Stages[len(workload.Stages)-1]
	model.Ramp = false
	level, top := math.Ceil(min(firstFleet, float64(fleet)/4)), float64(fleet)
	if s.Of == Rate {
		level, top = 1, plan.MaxScale
		for _, op := range workload.Operations {
			top = min(top, plan.MaxRate/op.PerSecond(model.Minions.Of(fleet), 1))
		}
	}
	if s.Step > 0 {
		level = s.Step
	}
	var stages []plan.Stage
	for ; len(stages) <= MaxLevels; level = s.next(level) {
		stage := model
		if level = min(level, top); s.Of == Rate {
			stage.Scale = new(level)
		} else {
			stage.Minions = plan.Minions(int(level))
		}
		if stages = append(stages, stage); level == top {
			break
		}
	}
	if s.Of == Rate {
		return stages[:min(len(stages), MaxLevels)]
	}
	return stages
}

// next rounds a level that grew up to two digits.
func (s Search) next(level float64) float64 {
	if s.Step > 0 {
		return math.Round((level+s.Step)*1e6) / 1e6
	}
	if level *= growth; level < 10 && s.Of == Rate {
		return math.Ceil(level*10) / 10
	}
	unit := math.Pow(10, max(0, math.Floor(math.Log10(level))-1))
	return math.Ceil(level/unit) * unit
}
