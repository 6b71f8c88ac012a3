package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Kill takes daemons away for a time.
type Kill struct {
	onAnySite
	Daemons []string `yaml:",value" doc:"[NODE, ...]"`
}

// About implements document.Kind.
func (*Kill) About() document.About {
	return document.About{Name: "kill", Doc: "Kills a daemon, and starts it again at the end."}
}

// Validate implements scenario.Fault.
func (f *Kill) Validate(v *scenario.Validator, step *scenario.Step) {
	v.Daemon(step.Line, f.Daemons...)
}

// Need implements scenario.Fault.
func (f *Kill) Need(n *scenario.Needs, _ *scenario.Step) {
	n.Disturbed = append(n.Disturbed, f.Daemons...)
}

// Begin leaves the excuses to the player, which keeps them for any daemon that is down.
func (f *Kill) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	for _, name := range f.Daemons {
		d := p.Site.Daemon(name)
		start := func(ctx context.Context) (bool, error) { return true, p.Start(ctx, d) }
		if err := o.Act([]string{name}, func() (engine.Undo, error) { return start, p.Kill(ctx, d) }); err != nil {
			return err
		}
	}
	return nil
}
