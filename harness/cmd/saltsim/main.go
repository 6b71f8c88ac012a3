// Command saltsim replays Salt's bugs against a fleet of virtual minions.
package main

import (
	"os"

	"github.com/saltsim/saltsim/harness/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
