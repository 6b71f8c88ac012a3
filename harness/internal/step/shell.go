package step

import (
	"context"
	"errors"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Shell is a script.
type Shell struct {
	Script string `yaml:",value" doc:"SCRIPT" marks:"-"`
}

// About implements document.Kind.
func (*Shell) About() document.About {
	return document.About{Name: "shell", Doc: "Runs `sh` in the folder of the node's host. Salt's tools are on the `PATH`, and find the site " +
		"through `SALT_CONFIG_DIR`. Kept values are variables of the same names. The result is its output as JSON, or else as text."}
}

// Traits implements scenario.Action.
func (*Shell) Traits() scenario.Traits {
	return scenario.Traits{IsCommand: true, IsProgram: true, HasResults: true, OnAnyDaemon: true, Unit: "command"}
}

// Validate keeps a value, which may hold anything, from being taken for part of the script.
func (c *Shell) Validate(v *scenario.Validator, step *scenario.Step) {
	for _, name := range v.Kept(c.Script) {
		v.Problem(step.Line, `a script has a kept value as a variable: write "$%s"`, name)
	}
}

// Need implements scenario.Action.
func (*Shell) Need(n *scenario.Needs, _ *scenario.Step) { n.Shell = true }

// Play implements engine.Action.
func (c *Shell) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *Shell) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	caller, values := site.Caller{Daemon: p.Site.Daemon(s.Node), Deadline: s.Deadline, User: s.User}, p.Values()
	for name := range values {
		caller.Env = append(caller.Env, name+"="+values.Text(name))
	}
	output, err := caller.Shell(ctx, c.Script)
	err = errors.Join(err, p.Printed(s, output))
	line, rest, _ := strings.Cut(strings.TrimSpace(c.Script), "\n")
	if rest != "" {
		line += " ..."
	}
	return operation(line, output, jsonOrText(output.Stdout)), err
}
