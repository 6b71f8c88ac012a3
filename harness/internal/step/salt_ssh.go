package step

import (
	"context"
	"path"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// SaltSSH is a `salt-ssh` command.
type SaltSSH struct {
	scenario.Place
	Target string `yaml:"tgt,required" doc:"A glob for the names of sshd nodes."`
	Invocation
}

// About implements document.Kind.
func (*SaltSSH) About() document.About {
	return document.About{Name: "salt-ssh", Doc: "Runs `salt-ssh` against the `sshd` nodes. The result has the answers by node."}
}

// Traits implements scenario.Action.
func (c *SaltSSH) Traits() scenario.Traits {
	t := c.traits()
	t.IsHarmless = false
	return t
}

// Validate implements scenario.Action.
func (c *SaltSSH) Validate(v *scenario.Validator, _ *scenario.Step) {
	if !slices.ContainsFunc(v.NodesWith(scenario.SSHD), func(n scenario.Node) bool { return pattern.Glob(c.Target, n.Name) }) {
		v.Problem(c.Line, "salt-ssh: no node with the role sshd matches %q", c.Target)
	}
}

// Need implements scenario.Action.
func (*SaltSSH) Need(n *scenario.Needs, _ *scenario.Step) {
	n.Shell, n.Tools = true, append(n.Tools, "salt-ssh")
}

// Play implements engine.Action.
func (c *SaltSSH) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *SaltSSH) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	flags := append([]string{"--static", "--ignore-host-keys", "--priv=" + path.Join(scenario.RootMark, site.SSHKey)}, texts(c.Flags)...)
	op, _, err := runTool(ctx, p, s, s.Node, "salt-ssh", flags, append([]string{c.Target}, c.words()...))
	return op, err
}
