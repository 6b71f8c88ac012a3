package fault

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/helper"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Degrade makes a helper slow or broken.
type Degrade struct {
	scenario.Place
	needsNothing
	onAnySite
	Node   string        `yaml:"node,required" doc:"A git or http node."`
	Delay  time.Duration `yaml:"delay" doc:"How long each request is held up, unless the fault ends first."`
	Status int           `yaml:"status" doc:"The HTTP status that each request then gets."`
}

// About implements document.Kind.
func (*Degrade) About() document.About {
	return document.About{Name: "degrade", Doc: "A git remote or an HTTP server is slow, or answers with an error."}
}

// Validate implements scenario.Fault.
func (f *Degrade) Validate(v *scenario.Validator, _ *scenario.Step) {
	v.EachOf(f.Line, "git or http node", []string{f.Node}, scenario.Git, scenario.Web)
	if f.Status != 0 {
		v.Within(f.Line, "status", f.Status, 200, 599)
	} else if f.Delay == 0 {
		v.Problem(f.Line, "degrade: expected delay or status")
	}
}

// Begin implements engine.Fault.
func (f *Degrade) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	host := p.Site.HostOf(f.Node)
	return o.Act([]string{f.Node}, func() (engine.Undo, error) {
		return undoOn(o.ID, host), host.Degrade(ctx, agent.Degradation{ID: o.ID, Trouble: helper.Trouble{Delay: f.Delay, Status: f.Status}})
	})
}
