package step

import (
	"context"
	"encoding/json"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Read gives a file of a host.
type Read struct {
	needsNothing
	Path string `yaml:",value" doc:"PATH"`
}

// About implements document.Kind.
func (*Read) About() document.About {
	return document.About{Name: "read", Doc: "Reads a file in the folder of the node's host. The result is its content as JSON, or else as text. A missing file is an error."}
}

// Traits implements scenario.Action.
func (*Read) Traits() scenario.Traits {
	return scenario.Traits{IsCommand: true, HasResults: true, OnAnyDaemon: true, Helpers: []scenario.Role{scenario.SSHD}, Unit: "command"}
}

// Validate implements scenario.Action.
func (c *Read) Validate(v *scenario.Validator, step *scenario.Step) { v.InHost(step.Line, c.Path) }

// Play implements engine.Action.
func (c *Read) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *Read) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	output, err := p.Site.HostOf(s.Node).Read(ctx, c.Path)
	var content json.RawMessage
	if output.Status == 0 {
		content = jsonOrText(output.Stdout)
	}
	return operation("read "+c.Path, output, content), err
}
