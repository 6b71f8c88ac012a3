package step

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Shell is a script.
type Shell struct {
	alwaysValid
	Script string `yaml:",value" doc:"SCRIPT"`
}

// About implements document.Kind.
func (*Shell) About() document.About {
	return document.About{Name: "shell", Doc: "Runs `sh` in the folder of the node's host. Salt's tools are on the `PATH`, and find the site " +
		"through `SALT_CONFIG_DIR`. The result is its output as JSON, or else as text."}
}

// Traits implements scenario.Action.
func (*Shell) Traits() scenario.Traits {
	return scenario.Traits{IsCommand: true, HasResults: true, OnAnyDaemon: true, Unit: "command"}
}

// Need implements scenario.Action.
func (*Shell) Need(n *scenario.Needs, _ *scenario.Step) { n.Shell = true }

// Play implements engine.Action.
func (c *Shell) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *Shell) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	output, err := p.Site.Daemon(s.Node).Shell(ctx, s.Deadline, c.Script)
	line, rest, _ := strings.Cut(strings.TrimSpace(c.Script), "\n")
	if rest != "" {
		line += " ..."
	}
	return operation(line, output, jsonOrText(output.Stdout)), err
}
