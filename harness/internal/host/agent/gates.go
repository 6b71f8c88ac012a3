package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// Below the host's root.
const (
	gatesFolder    = "gates"
	commandsFolder = "commands"
)

// Each run leaves a file, which any user can add.
const (
	tally = `#!/bin/sh
set -e
gate="${0%/*}/../` + gatesFolder + `/${1:?give the name of a gate}"
mktemp "$gate.run.XXXXXXXX" >/dev/null
`
	hold = tally + `until [ -e "$gate.open" ]; do sleep 0.1; done
`
)

// RunsOf is a glob with a match for each time that a job has come to a gate.
func RunsOf(gate string) string { return filepath.Join(gatesFolder, gate+".run.????????") }

// Opening is the file that opens a gate.
func Opening(gate string) File { return File{Path: filepath.Join(gatesFolder, gate+".open")} }

// OfferGates puts saltsim-hold and saltsim-tally on the PATH of all that is started here.
func (a *Agent) OfferGates(_ None, _ *None) error {
	a.addSettings("PATH=" + os.Getenv("PATH") + ":" + filepath.Join(a.root, commandsFolder))
	gates := filepath.Join(a.root, gatesFolder)
	return errors.Join(os.Mkdir(gates, 0o700), os.Chmod(gates, 0o777), a.Write([]File{
		{Path: filepath.Join(commandsFolder, "saltsim-tally"), Text: tally, Mode: 0o755},
		{Path: filepath.Join(commandsFolder, "saltsim-hold"), Text: hold, Mode: 0o755},
	}, nil))
}

// OfferGates gives the host the commands for gates.
func (c *Client) OfferGates(ctx context.Context) error { return do(ctx, c, "OfferGates", false) }
