// Package saltgo lets another program run itself as one of saltgo's daemons or tools.
//
// It is exported for this module's simulator and harness only, and may change in any release.
package saltgo

import "github.com/saltsim/saltsim/implementation/internal/tools/cli"

// Parts gathers the seams at which a part of saltgo can be replaced. The zero value is the sound product.
type Parts = cli.Parts

// Tools lists the names of Salt's executables that Main answers to.
var Tools = cli.Names()

// Main runs the tool named by the base name of argv[0], or else by the subcommand in argv[1],
// and returns its exit status. It handles SIGINT and SIGTERM while it runs.
func Main(argv []string, parts Parts) int { return cli.Main(argv, parts) }
