package step

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Commit changes a git remote.
type Commit struct {
	scenario.Place
	Files  map[string]scenario.File `yaml:"files" doc:"Those to add or replace."`
	Remove []string                 `yaml:"remove" doc:"The paths to remove."`
	Branch string                   `yaml:"branch" default:"master" doc:"A new one starts from master."`
	Tag    string                   `yaml:"tag" doc:"A tag to make, or to move there."`
}

// About implements document.Kind.
func (*Commit) About() document.About {
	return document.About{Name: "commit", Doc: "Makes a commit on the step's `git` node. The result is its id."}
}

// Traits implements scenario.Action.
func (*Commit) Traits() scenario.Traits {
	return scenario.Traits{IsCommand: true, HasResults: true, Helpers: []scenario.Role{scenario.Git}, Unit: "commit"}
}

// Validate implements scenario.Action.
func (c *Commit) Validate(v *scenario.Validator, _ *scenario.Step) {
	for _, removed := range c.Remove {
		v.InHost(c.Line, removed)
	}
	if strings.HasPrefix(c.Branch, "-") {
		v.Problem(c.Line, "branch: %q cannot start with a dash", c.Branch)
	}
}

// Need implements scenario.Action.
func (c *Commit) Need(n *scenario.Needs, step *scenario.Step) {
	n.HostFiles = append(n.HostFiles, scenario.HostFiles{Node: step.Node, Files: c.Files})
}

// Play implements engine.Action.
func (c *Commit) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *Commit) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	id, err := p.Site.Commit(ctx, s.Node, c.Files, agent.Change{Branch: c.Branch, Tag: c.Tag, Remove: c.Remove})
	return gave("commit to "+c.Branch, id), err
}
