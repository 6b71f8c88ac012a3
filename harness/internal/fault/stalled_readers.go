package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// StalledReaders has virtual minions stop reading.
type StalledReaders struct {
	OnFleets
	Count int `yaml:"count,required" doc:"How many. With 0 there is no fault."`
}

// About implements document.Kind.
func (*StalledReaders) About() document.About {
	return document.About{Name: "stalled-readers", Doc: "Virtual minions stop reading jobs."}
}

// Validate implements scenario.Fault.
func (f *StalledReaders) Validate(v *scenario.Validator, _ *scenario.Step) {
	v.EachOf(f.Line, "fleet", f.Nodes, scenario.Fleet)
	v.Within(f.Line, "count", f.Count, 0, scenario.MaxMinions)
}

// Begin implements engine.Fault.
func (f *StalledReaders) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	if f.Count == 0 {
		return nil
	}
	return f.begin(ctx, p, o, record.Holds, (*agent.Client).StallReaders, func(total int) int { return min(f.Count, total) })
}
