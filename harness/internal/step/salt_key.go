package step

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// SaltKey is a `salt-key` command.
type SaltKey struct {
	needsNothing
	alwaysValid
	Args []scenario.Word `yaml:",value" doc:"[ARG, ...]"`
}

// About implements document.Kind.
func (*SaltKey) About() document.About {
	return document.About{Name: "salt-key", Doc: "Runs `salt-key --yes`. The result is its JSON, or else its text."}
}

// Traits implements scenario.Action.
func (*SaltKey) Traits() scenario.Traits {
	return scenario.Traits{IsCommand: true, IsProgram: true, HasResults: true, Unit: "command"}
}

// Play implements engine.Action.
func (c *SaltKey) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *SaltKey) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	op, output, err := runTool(ctx, p, s, s.Node, "salt-key", append([]string{"--yes"}, texts(c.Args)...), nil)
	op.Command, op.Result = "salt-key "+strings.Join(texts(c.Args), " "), jsonOrText(output.Stdout)
	return op, err
}
