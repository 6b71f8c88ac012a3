package fault

import (
	"context"
	"math"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Offline disconnects virtual minions.
type Offline struct {
	OnFleets
	Share float64 `yaml:"share,required" doc:"The part of the minions, above 0 and up to 1."`
}

// About implements document.Kind.
func (*Offline) About() document.About {
	return document.About{Name: "offline", Doc: "Virtual minions disconnect. The fault ends when they have joined again, except beside a load step."}
}

// Validate implements scenario.Fault.
func (f *Offline) Validate(v *scenario.Validator, _ *scenario.Step) {
	v.EachOf(f.Line, "fleet", f.Nodes, scenario.Fleet)
	if inRange := f.Share > 0 && f.Share <= 1; !inRange {
		v.Problem(f.Line, "share: %v is not above 0 and at most 1", f.Share)
	}
}

// Begin implements engine.Fault.
func (f *Offline) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(ctx, p, o, record.Ends, (*agent.Client).Disconnect, func(total int) int { return int(math.Ceil(f.Share * float64(total))) })
}
