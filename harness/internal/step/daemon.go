package step

import "github.com/saltsim/saltsim/harness/internal/scenario"

// OnDaemon is what the kinds that start or end a daemon have in common.
type OnDaemon struct {
	Daemon string `yaml:",value" doc:"NODE"`
}

// Traits implements scenario.Action.
func (*OnDaemon) Traits() scenario.Traits { return scenario.Traits{IsHarmless: true, Lasts: true} }

// Validate implements scenario.Action.
func (o *OnDaemon) Validate(v *scenario.Validator, step *scenario.Step) {
	v.Daemon(step.Line, o.Daemon)
}

// Need implements scenario.Action.
func (o *OnDaemon) Need(n *scenario.Needs, _ *scenario.Step) {
	n.Disturbed = append(n.Disturbed, o.Daemon)
}
