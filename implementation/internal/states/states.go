// Package states lists the built-in state functions, and holds the modules that are thin layers
// over execution functions. The others have packages of their own below it.
package states

import (
	"github.com/saltsim/saltsim/implementation/internal/function"
	"github.com/saltsim/saltsim/implementation/internal/state"
	"github.com/saltsim/saltsim/implementation/internal/states/file"
)

// NewRegistry returns a registry of every built-in state function.
func NewRegistry() *state.Registry {
	return function.NewRegistry(
		beaconStates(),
		cmdStates(),
		eventStates(),
		file.Functions(),
		grainsStates(),
		moduleStates(),
		scheduleStates(),
		testStates(),
	)
}
