package step

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Signal sends one to a daemon.
type Signal struct {
	Name    string `yaml:",value" doc:"NAME"`
	Process string `yaml:"process,beside" doc:"A glob for the commands of the processes that get it."`
}

var signals = []string{"HUP", "INT", "QUIT", "ABRT", "KILL", "USR1", "USR2", "TERM", "CONT", "STOP"}

// About implements document.Kind.
func (*Signal) About() document.About {
	return document.About{Name: "signal", Doc: "Sends a signal to the node's main process: " + strings.Join(signals, ", ") +
		". With `may-fail` there need be no such process."}
}

// Traits implements scenario.Action.
func (*Signal) Traits() scenario.Traits {
	return scenario.Traits{OnAnyDaemon: true, IsHarmless: true, Lasts: true}
}

// Validate implements scenario.Action.
func (c *Signal) Validate(v *scenario.Validator, step *scenario.Step) {
	v.OneOf(step.Line, "signal", strings.TrimPrefix(c.Name, "SIG"), signals)
}

// Need implements scenario.Action.
func (*Signal) Need(n *scenario.Needs, step *scenario.Step) {
	n.Disturbed = append(n.Disturbed, step.Node)
}

// Play implements engine.Action.
func (c *Signal) Play(ctx context.Context, p *engine.Player, s *engine.Playing) (err error) {
	signal := unix.SignalNum("SIG" + strings.TrimPrefix(c.Name, "SIG"))
	s.Done, err = p.Site.Daemon(s.Node).Host.Signal(ctx, agent.Signalling{Node: s.Node, Process: c.Process, Signal: signal})
	if err == nil && s.Done == 0 && !s.MayFail {
		return fmt.Errorf("%s has no process %q to signal", s.Node, c.Process)
	}
	return err
}
