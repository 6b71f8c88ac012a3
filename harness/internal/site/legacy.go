package site

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// learnRelease finds out how old a daemon's Salt is, and asks each Salt only once. The master has been asked already.
func (s *Site) learnRelease(ctx context.Context, d *Daemon) error {
	if d == s.Master() {
		d.Release = release.Parse(d.version)
		return d.Release.CheckTransport(s.spec.Transport)
	}
	for _, known := range s.Daemons {
		if known.configured && known.target == d.target {
			d.Release = known.Release
			return nil
		}
	}
	version, err := d.printedVersion(ctx)
	if err != nil {
		return err
	}
	d.Release = release.Parse(version)
	return d.Release.CheckTransport(s.spec.Transport)
}

// adapt writes the files that an old release needs, and returns the options that it does.
func (d *Daemon) adapt(ctx context.Context, file scenario.Role) (*value.Map, error) {
	setup, err := d.Release.Setup(string(file), d.Host.Info.Root, d.pkiFolder())
	if err != nil {
		return nil, err
	}
	var files []agent.File
	for path, text := range setup.Files {
		file := agent.File{Path: path, Text: text}
		if strings.HasSuffix(path, ".pem") {
			file.Mode = 0o600
		}
		files = append(files, file)
	}
	return setup.Options, d.Host.Write(ctx, files...)
}

// joinPatience is how long to wait for the next minion to sign in.
func (s *Site) joinPatience() time.Duration {
	var delay time.Duration
	for _, d := range s.Daemons {
		delay = max(delay, d.Release.SignInDelay())
	}
	return startPatience + delay
}

// standIn replaces each fleet with a few real minions of the master's own Salt, if that cannot serve virtual ones.
// They take the first ids of the fleet, so that a scenario's targets still match.
func (s *Site) standIn(ctx context.Context) error {
	master := s.Master()
	if len(s.Shards) == 0 || !master.Release.NeedsStandIns(s.spec.Transport) {
		return nil
	}
	if user := s.userOfVirtualMinions(); user != "" {
		return fmt.Errorf("%s needs virtual minions, which Salt %s cannot serve over %s", user, master.Release, s.spec.Transport)
	}
	s.Shards = nil
	for _, node := range s.spec.Scenario.NodesWith(scenario.Fleet) {
		for i := range min(*node.Virtual, release.MaxStandIns) {
			d := s.addDaemon(scenario.Node{Name: fleet.ID(node.Prefix, i+1), Role: scenario.Minion, Masters: node.Masters})
			d.target, d.standsInFor = master.target, node.Name
			d.Host.spec.Folders, d.Host.spec.Image = d.target.Folders(), d.target.Image
			if err := s.launch(ctx, d.Host); err != nil {
				return err
			}
			s.observe(d.Host)
		}
	}
	return nil
}

// userOfVirtualMinions names a part of the scenario that real minions cannot play, or is "".
func (s *Site) userOfVirtualMinions() string {
	if part := s.spec.Scenario.Needs.VirtualMinions; part != "" {
		return part
	}
	for _, node := range s.spec.Scenario.NodesWith(scenario.Fleet) {
		if proxied, _ := s.spec.Scenario.Proxied(node.Name, node.Masters[0]); proxied {
			return "a fault on the links of " + node.Name
		}
	}
	return ""
}
