// Command saltgo is Salt in Go: the master, the minion, the syndic, the API and the command-line tools.
package main

import (
	"os"

	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func main() {
	os.Exit(saltgo.Main(os.Args, saltgo.Parts{}))
}
