// Package states lists the built-in state functions, and holds the modules that are thin layers
// over execution functions. The others have packages of their own below it.
package states

import (
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/internal/states/archive"
	"github.com/saltsim/saltsim/implementation/internal/states/file"
	"github.com/saltsim/saltsim/implementation/internal/states/git"
	"github.com/saltsim/saltsim/implementation/internal/states/pkg"
	"github.com/saltsim/saltsim/implementation/internal/states/service"
	"github.com/saltsim/saltsim/implementation/internal/states/sshauth"
	"github.com/saltsim/saltsim/implementation/internal/states/user"
)

// NewRegistry returns a registry of every built-in state function.
func NewRegistry() *state.Registry {
	return function.NewRegistry(
		archive.Functions(),
		beaconStates(),
		cmdStates(),
		eventStates(),
		file.Functions(),
		git.Functions(),
		grainsStates(),
		moduleStates(),
		pkg.Functions(),
		scheduleStates(),
		service.Functions(),
		sshauth.Functions(),
		testStates(),
		user.Functions(),
	)
}
