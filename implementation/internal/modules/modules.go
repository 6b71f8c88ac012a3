// Package modules lists the built-in execution functions.
package modules

import (
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/archive"
	"github.com/saltsim/saltsim/implementation/internal/modules/cmd"
	"github.com/saltsim/saltsim/implementation/internal/modules/cp"
	"github.com/saltsim/saltsim/implementation/internal/modules/dig"
	"github.com/saltsim/saltsim/implementation/internal/modules/file"
	"github.com/saltsim/saltsim/implementation/internal/modules/host"
	"github.com/saltsim/saltsim/implementation/internal/modules/lookup"
	"github.com/saltsim/saltsim/implementation/internal/modules/periodic"
	"github.com/saltsim/saltsim/implementation/internal/modules/pkg"
	"github.com/saltsim/saltsim/implementation/internal/modules/remote"
	"github.com/saltsim/saltsim/implementation/internal/modules/saltutil"
	"github.com/saltsim/saltsim/implementation/internal/modules/service"
	"github.com/saltsim/saltsim/implementation/internal/modules/slsutil"
	"github.com/saltsim/saltsim/implementation/internal/modules/ssh"
	"github.com/saltsim/saltsim/implementation/internal/modules/state"
	"github.com/saltsim/saltsim/implementation/internal/modules/sys"
	"github.com/saltsim/saltsim/implementation/internal/modules/test"
	"github.com/saltsim/saltsim/implementation/internal/modules/user"
	"github.com/saltsim/saltsim/implementation/internal/states"
)

// NewRegistry returns a registry of every built-in execution function.
func NewRegistry() *execution.Registry {
	return function.NewRegistry(
		archive.Functions(),
		cmd.Functions(),
		cp.Functions(),
		dig.Functions(),
		file.Functions(),
		host.Functions(),
		lookup.Functions(),
		periodic.Functions(),
		pkg.Functions(),
		remote.Functions(),
		saltutil.Functions(),
		service.Functions(),
		slsutil.Functions(),
		ssh.Functions(),
		state.Functions(),
		sys.Functions(func() []sys.Entry { return sys.Describe(states.NewRegistry()) }),
		test.Functions(),
		user.Functions(),
	)
}
