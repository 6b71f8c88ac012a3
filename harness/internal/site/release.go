package site

import (
	"context"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/implementation/value"
)

// learnRelease finds out which release a daemon's Salt is, and asks each Salt only once. The master has been asked already.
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
