package site

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/harness/internal/site/target"
	"github.com/saltsim/saltsim/implementation/value"
)

// installed is the Salt that a daemon and its tools run. It never changes, but a restart may replace it.
type installed struct {
	target target.Target
	// version is what it prints for --version, and release adapts an old one. They are known once the daemon has started.
	version string
	release release.Release
}

// Release is that of the daemon's Salt.
func (d *Daemon) Release() release.Release { return d.salt.Load().release }

// Version is what the daemon's Salt prints for --version.
func (d *Daemon) Version() string { return d.salt.Load().version }

func (d *Daemon) command(tool string, args ...string) (argv, env []string) {
	return d.salt.Load().target.Command(d.Host.Info, tool, args...)
}

// targetOf resolves what a scenario gives as a node's target. Without one, a daemon runs the Salt of its role.
func (s *Site) targetOf(role scenario.Role, named string) target.Target {
	switch {
	case named != "":
		return s.spec.Named[named]
	case role == scenario.Minion:
		return s.spec.Minions
	}
	return s.spec.Master
}

// install gives a daemon a Salt, and asks each Salt only once which release it is.
func (s *Site) install(ctx context.Context, d *Daemon, t target.Target) error {
	salt := &installed{target: t}
	for _, other := range s.Daemons {
		if known := other.salt.Load(); known.target == t && known.version != "" {
			salt = known
		}
	}
	if salt.version == "" {
		tool := d.Program()
		argv, env := t.Command(d.Host.Info, tool, "--version")
		output, err := d.Host.Run(ctx, agent.Command{Argv: argv, Env: env, Deadline: startLimit})
		if err != nil {
			return err
		} else if output.Status != 0 {
			return fmt.Errorf("%s --version exited with %d\n%s", tool, output.Status, agent.Tail(string(output.Stderr)))
		}
		salt.version = strings.TrimPrefix(strings.TrimSpace(string(output.Stdout)), tool+" ")
		salt.release = release.Parse(salt.version)
	}
	d.salt.Store(salt)
	return salt.release.CheckTransport(s.spec.Transport)
}

// Change gives a daemon that is not running another Salt, unless named is "", and further options. Its keys, its caches
// and the files that it serves stay as they are.
func (s *Site) Change(ctx context.Context, d *Daemon, named string, options *value.Map) error {
	if err := s.prepare(ctx, d); err != nil {
		return err
	}
	if _, known := s.spec.Named[named]; named != "" && (!known || !slices.Contains(s.spec.Scenario.Needs.Targets[d.Name], named)) {
		return fmt.Errorf("the host of %s was made without the target %s; name that in the site's description", d.Name, named)
	} else if named != "" {
		if err := s.install(ctx, d, s.targetOf(d.Role, named)); err != nil {
			return err
		}
	}
	s.configuring.Lock()
	defer s.configuring.Unlock()
	d.changes = append(d.changes, options)
	// The options of salt-api and of a syndic are in their master's file too.
	if master := s.spec.Scenario.HostOf(d.Node); master != "" && d.Role != scenario.Minion {
		s.Daemon(master).changes = append(s.Daemon(master).changes, options)
		if err := s.writeOptions(ctx, s.Daemon(master)); err != nil {
			return err
		}
	}
	return s.writeOptions(ctx, d)
}
