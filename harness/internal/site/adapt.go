package site

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
)

// adapt writes the files that an old release needs, and returns the options that it does.
func (d *Daemon) adapt(ctx context.Context, file scenario.Role) (*value.Map, error) {
	setup, err := d.Release().Setup(string(file), d.Host.Info.Root, d.pkiFolder())
	if err != nil {
		return nil, err
	}
	var files []agent.File
	for path, text := range setup.Files {
		// A daemon that has run has keys already.
		if d.configured && filepath.Dir(path) == d.pkiFolder() {
			continue
		}
		file := agent.File{Path: path, Text: text}
		if strings.HasSuffix(path, ".pem") {
			file.Mode = 0o600
		}
		files = append(files, file)
	}
	return setup.Options, d.Host.Write(ctx, files...)
}

// deltaproxyDelay allows for those releases whose deltaproxy waits a minute in vain to send its first event.
const deltaproxyDelay = 90 * time.Second

// joinPatience is how long to wait for the next minion to sign in.
func (s *Site) joinPatience() time.Duration {
	var delay time.Duration
	for _, d := range s.Daemons {
		delay = max(delay, d.Release().SignInDelay())
		if len(d.Controls) > 0 {
			delay = max(delay, deltaproxyDelay)
		}
	}
	return startPatience + delay
}
