package step

import (
	"context"
	"encoding/json"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Request is any message for a master's request port.
type Request struct {
	needsNothing
	alwaysValid
	Message scenario.Data `yaml:",value" doc:"DATA"`
}

// About implements document.Kind.
func (*Request) About() document.About {
	return document.About{Name: "request", Doc: "Sends the data to the master's request port as it is, on a connection of its own and without signing in. The result is the reply."}
}

// Traits implements scenario.Action.
func (*Request) Traits() scenario.Traits {
	return scenario.Traits{IsCommand: true, HasResults: true, Unit: "request"}
}

// Play implements engine.Action.
func (c *Request) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *Request) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	output, err := p.Site.Ask(ctx, p.Site.Daemon(s.Node), s.Deadline, c.Message.JSON())
	var wrapped struct{ Reply json.RawMessage }
	_ = json.Unmarshal(output.Stdout, &wrapped) // Without a reply there is no result.
	return operation("a request to "+s.Node, output, wrapped.Reply), err
}
