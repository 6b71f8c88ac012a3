package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Put changes the files of one host.
type Put struct {
	alwaysValid
	Files map[string]scenario.File `yaml:",value" doc:"FILES"`
}

// About implements document.Kind.
func (*Put) About() document.About {
	return document.About{Name: "put", Doc: "Adds or replaces files on the node's host, in the form of a node's `files`."}
}

// Traits implements scenario.Action.
func (*Put) Traits() scenario.Traits {
	return scenario.Traits{OnAnyDaemon: true, Helpers: []scenario.Role{scenario.Web, scenario.SSHD}}
}

// Need implements scenario.Action.
func (c *Put) Need(n *scenario.Needs, step *scenario.Step) {
	n.HostFiles = append(n.HostFiles, scenario.HostFiles{Node: step.Node, Files: c.Files})
}

// Play implements engine.Action.
func (c *Put) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.Site.Put(ctx, s.Node, c.Files)
}
