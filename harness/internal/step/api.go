package step

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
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

// lowstate is one command as salt-api takes it.
type lowstate struct {
	Client     string            `json:"client"`
	Target     string            `json:"tgt,omitempty"`
	TargetType string            `json:"tgt_type,omitempty"`
	ExprForm   string            `json:"expr_form,omitempty"`
	Function   string            `json:"fun"`
	Args       []json.RawMessage `json:"arg,omitempty"`
	Keywords   *value.Map        `json:"kwarg,omitempty"`
}

func (c *API) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	low := lowstate{Client: c.Client, Target: c.Target, TargetType: c.TargetType, Function: c.Function, Keywords: c.Keywords.Map()}
	if p.Site.Master().Release.TakesExprForm() {
		low.ExprForm, low.TargetType = low.TargetType, ""
	}
	for _, arg := range c.Args {
		low.Args = append(low.Args, arg.JSON())
	}
	output, err := p.Site.Post(ctx, s.Deadline, "/", []lowstate{low})
	var wrapped struct{ Return [1]json.RawMessage }
	_ = json.Unmarshal(output.Stdout, &wrapped) // An error page is recorded as output.
	return operation(fmt.Sprintf("salt-api %s %s", c.Client, c.Function), output, wrapped.Return[0]), err
}
