package step

import (
	"context"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// API is a command for salt-api.
type API struct {
	scenario.Place
	needsNothing
	Client     string          `yaml:"client,required" oneof:"local local_async runner runner_async wheel"`
	Target     string          `yaml:"tgt" doc:"The target, for the local clients."`
	TargetType string          `yaml:"tgt_type" doc:"Its type."`
	Function   string          `yaml:"fun,required" doc:"The function."`
	Args       []scenario.Data `yaml:"arg" doc:"Its arguments."`
	Keywords   scenario.Data   `yaml:"kwarg" doc:"Its keyword arguments."`
}

// About implements document.Kind.
func (*API) About() document.About {
	return document.About{Name: "api", Doc: "Posts a command to salt-api. The result is the answer, with silent minions as for `salt`."}
}

// Traits implements scenario.Action.
func (c *API) Traits() scenario.Traits {
	call := scenario.Call{Function: c.Function, IsAsync: strings.HasSuffix(c.Client, "_async")}
	if c.isLocal() {
		call.Target, call.TargetType = c.Target, c.TargetType
	}
	return scenario.Traits{
		IsCommand: true, HasResults: true, IsHTTP: true, Unit: "request", Call: call, IsHarmless: true, Functions: []string{c.Function},
	}
}

func (c *API) isLocal() bool { return strings.HasPrefix(c.Client, "local") }

// Validate implements scenario.Action.
func (c *API) Validate(v *scenario.Validator, step *scenario.Step) {
	requireAPI(v, step)
	if c.isLocal() && c.Target == "" {
		v.Problem(c.Line, "api: the %s client needs a tgt", c.Client)
	}
}

func requireAPI(v *scenario.Validator, step *scenario.Step) {
	if len(v.NodesWith(scenario.API)) == 0 {
		v.Problem(step.Line, "an api step needs an api node")
	}
}

// Play implements engine.Action.
func (c *API) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *API) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	low := saltapi.Lowstate{Client: c.Client, TargetType: c.TargetType, Function: c.Function, Keywords: c.Keywords.Map()}
	if c.Target != "" {
		low.Target = c.Target
	}
	for _, arg := range c.Args {
		low.Args = append(low.Args, arg.JSON())
	}
	output, err := p.Site.Post(ctx, s.Deadline, low)
	return operation(fmt.Sprintf("salt-api %s %s", c.Client, c.Function), output, saltapi.ResultIn(output.Stdout)), err
}
