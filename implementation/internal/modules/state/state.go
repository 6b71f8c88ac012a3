// Package state holds the execution functions that compile and apply states.
package state

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Salt's return codes for a state run.
const (
	retcodeCompileError  = 1
	retcodeStateFailure  = 2
	retcodePillarFailure = 5
)

// Runner makes the state.* functions for a set of state functions.
type Runner struct {
	// States returns the state functions. It is called once per run, and never at start-up.
	States func() *state.Registry
	// Fire delivers the events of states.
	Fire func(ctx context.Context, env *execution.Env, tag string, data *value.Map) error
}

// Functions returns a minion's state.* functions, which apply the given states.
func Functions(states func() *state.Registry) []*execution.Func {
	return Runner{States: sync.OnceValue(states), Fire: fireMaster}.Functions()
}

func fireMaster(ctx context.Context, env *execution.Env, tag string, data *value.Map) error {
	if env.Masterless() {
		return nil
	}
	return env.FireMaster(ctx, tag, data)
}

// Functions returns the state.* functions.
func (r Runner) Functions() []*execution.Func {
	applying := []*execution.Func{
		inSession(r, "state.apply", "Apply the named SLS files, or else the highstate.", (*session).apply),
		inSession(r, "state.test", "Report what state.apply would do.", (*session).test),
		inSession(r, "state.highstate", "Apply the SLS files that the top file assigns to this minion.", (*session).highstate),
		inSession(r, "state.sls", "Apply the named SLS files.", (*session).sls),
		inSession(r, "state.sls_id", "Apply one ID of the named SLS files, with its requisites.", (*session).slsID),
		inSession(r, "state.top", "Apply the highstate of another top file.", (*session).top),
		inSession(r, "state.single", "Call one state function.", (*session).single),
		inSession(r, "state.template", "Apply an SLS file that is on the minion.", (*session).template),
		inSession(r, "state.template_str", "Apply the text of an SLS file.", (*session).templateText),
	}
	for _, fn := range applying {
		fn.WithOutputter("highstate")
	}
	return slices.Concat(applying, []*execution.Func{
		inSession(r, "state.high", "Apply high data.", (*session).high),
		inSession(r, "state.low", "Call one state function given as low data.", (*session).low),
		inSession(r, "state.show_top", "Show the SLS files that the top file assigns to this minion.", (*session).showTop),
		inSession(r, "state.show_highstate", "Show the high data of the highstate.", (*session).showHighstate),
		inSession(r, "state.show_lowstate", "Show the highstate's states in their order.", (*session).showLowstate),
		inSession(r, "state.show_states", "List the SLS files that give the highstate its states.", (*session).showStates),
		inSession(r, "state.show_state_usage", "List the SLS files that the top file does and does not assign.", (*session).showUsage),
		inSession(r, "state.show_sls", "Show the high data of the named SLS files.", (*session).showSLS),
		inSession(r, "state.show_low_sls", "Show the states of the named SLS files in their order.", (*session).showLowSLS),
		inSession(r, "state.sls_exists", "Report whether the named SLS files exist and render.", (*session).slsExists),
		inSession(r, "state.id_exists", "Report whether the named SLS files declare the IDs.", (*session).idExists),
		function.New("state.running", "Describe the other state runs in progress.", running),
		function.New("state.disable", "Forbid SLS files, state functions or the highstate to run.", disable),
		function.New("state.enable", "Undo state.disable.", enable),
		function.New("state.list_disabled", "List what state.disable has forbidden.", listDisabled),
	})
}

// sessionArgs is an argument struct that holds the options common to all runs.
type sessionArgs interface{ common() options }

// inSession describes a function that works in a session. What is wrong with the state tree
// is its answer, as a list of messages.
func inSession[A sessionArgs](r Runner, name, doc string, fn func(*session, context.Context, A) (any, error)) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, env *execution.Env, a A) (answer any, err error) {
		s, err := r.open(ctx, env, a.common())
		if err == nil {
			answer, err = fn(s, ctx, a)
		}
		if problems, ok := errors.AsType[pillarErrors](err); ok {
			env.SetRetcode(retcodePillarFailure)
			return append([]any{"Pillar failed to render with the following messages:"}, problems...), nil
		}
		if top, ok := errors.AsType[*state.TopRenderError](err); ok {
			err = state.Errors{top.Error()}
		}
		if problems, ok := errors.AsType[state.Errors](err); ok {
			slog.Error(problems.Error())
			env.SetRetcode(retcodeCompileError)
			return []string(problems), nil
		}
		return answer, err
	})
}
