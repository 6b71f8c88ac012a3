package step

import (
	"context"
	"errors"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// OnGate is what the kinds that deal with a gate have in common. A job comes to one by running saltsim-hold or saltsim-tally.
type OnGate struct {
	Gate string `yaml:",value" doc:"GATE"`
}

// Validate implements scenario.Action.
func (o *OnGate) Validate(v *scenario.Validator, step *scenario.Step) {
	if o.Gate != "" && !scenario.IsName(o.Gate) {
		v.Problem(step.Line, "the name of a gate may hold only letters, digits, dots, dashes and underscores")
	}
}

// Need implements scenario.Action.
func (*OnGate) Need(n *scenario.Needs, _ *scenario.Step) { n.Shell, n.Gates = true, true }

// runs counts the times that jobs have come to it, on all hosts.
func (o *OnGate) runs(ctx context.Context, p *engine.Player) (total int, err error) {
	for _, host := range p.DaemonHosts() {
		n, countErr := host.Count(ctx, agent.RunsOf(o.Gate))
		total, err = total+n, errors.Join(err, countErr)
	}
	return total, err
}
