// Package orchestrate holds the salt.* states, with which a state tree that runs on the master directs minions,
// runners and wheel functions.
package orchestrate

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// RunJob runs a runner or a wheel function as a job of its own.
type RunJob func(context.Context, masterjob.Call) masterjob.Result

// Master is what the states act through.
type Master struct {
	Client        *localclient.Client
	Runner, Wheel RunJob
	// User started the orchestration.
	User string
}

// States returns the salt.* state functions.
func (m Master) States() []*state.Func {
	return []*state.Func{
		state.NewDispatcher("salt.state", "Apply the highstate, a top file or SLS files on minions.", m.applyStates),
		state.NewDispatcher("salt.function", "Run an execution function on minions.", m.runFunction),
		state.NewDispatcher("salt.runner", "Run a runner; the state's other arguments are its keywords.", m.onMaster("Runner", m.Runner)),
		state.NewDispatcher("salt.wheel", "Run a wheel function; the state's other arguments are its keywords.", m.onMaster("Wheel", m.Wheel)),
		state.New("salt.parallel_runners", "Run several runners at the same time.", m.runTogether),
		state.New("salt.wait_for_event", "Wait until each id has appeared in an event whose tag fits a glob.", m.waitForEvent),
	}
}
