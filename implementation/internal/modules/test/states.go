package test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the test.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("test.nop", "Do nothing.", func(context.Context, *state.Call, statecall.AnyArgs) (state.Result, error) {
			return state.Done("Success!"), nil
		}),
		state.New("test.succeed_without_changes", "Succeed.", pretence{}.run),
		state.New("test.succeed_with_changes", "Succeed, with made-up changes.",
			pretence{changes: true, rehearsal: state.Pending("If we weren't testing, this would be successful with changes")}.run),
		state.New("test.fail_without_changes", "Fail.",
			pretence{fails: true, rehearsal: state.Failed("If we weren't testing, this would be a failure!")}.run),
		state.New("test.fail_with_changes", "Fail, with made-up changes.",
			pretence{fails: true, changes: true, rehearsal: state.Pending("If we weren't testing, this would be failed with changes")}.run),
		state.New("test.configurable_test_state", "End with the given result, changes, comment and warnings.", configurable),
		state.New("test.show_notification", "Succeed with a text as the comment.", notify),
		state.New("test.check_pillar", "Fail unless the pillar has the given keys, with the given types.", checkPillar),
		state.New("test.mod_watch", "Report the watched states that changed.", reportTriggers),
	}
}

// pretence is a state with a fixed ending.
type pretence struct {
	fails, changes bool
	rehearsal      state.Result // its answer to a test run, if it has a special one
}

type pretenceArgs struct {
	statecall.AnyArgs
	Comment any `arg:"comment"`
}

func (p pretence) run(_ context.Context, call *state.Call, a pretenceArgs) (state.Result, error) {
	result := state.Done("Success!")
	if p.fails {
		result = state.Failed("Failure!")
	}
	if a.Comment != nil {
		result.Comment = statecall.CommentText(a.Comment)
	}
	if call.Test && p.rehearsal.Comment != "" {
		result = p.rehearsal
	}
	if p.changes {
		result = withPretendedChange(result)
	}
	return result, nil
}

func withPretendedChange(result state.Result) state.Result {
	return result.With("testing", value.NewMap("old", "Unchanged", "new", "Something pretended to change"))
}

// coin is True, False or 'Random'.
type coin bool

// Bind implements function.Binder.
func (c *coin) Bind(v any) error {
	flag, ok := v.(bool)
	if !ok && !strings.EqualFold(pyval.Str(v), "random") {
		return fmt.Errorf("It must be either True, False, or 'Random'")
	}
	*c = coin(flag || !ok && rand.IntN(2) == 0)
	return nil
}

func configurable(_ context.Context, call *state.Call, a struct {
	state.Named
	Changes  coin     `arg:"changes" default:"true"`
	Result   coin     `arg:"result" default:"true"`
	Comment  any      `arg:"comment"`
	Warnings []string `arg:"warnings"`
}) (state.Result, error) {
	result := state.Result{Outcome: state.OutcomeOf(bool(a.Result)), Comment: statecall.CommentText(a.Comment), Warnings: a.Warnings}
	if a.Changes {
		result = withPretendedChange(result)
	}
	if call.Test {
		result.Outcome, result.Comment = state.Success, cmp.Or(result.Comment, "This is a test")
		if a.Changes {
			result.Outcome = state.WouldChange
		}
	}
	return result, nil
}

func notify(_ context.Context, _ *state.Call, a struct {
	statecall.AnyArgs
	Text any `arg:"text"`
}) (state.Result, error) {
	if !pyval.Truthy(a.Text) {
		return state.Failed("Missing required argument text."), nil
	}
	return state.Done("%s", statecall.CommentText(a.Text)), nil
}

func reportTriggers(_ context.Context, call *state.Call, a struct {
	statecall.AnyArgs
	Result  bool `arg:"result" default:"true"`
	Comment any  `arg:"comment" default:"Watch statement fired."`
	Changes any  `arg:"changes"`
}) (state.Result, error) {
	result := state.Result{Outcome: state.OutcomeOf(a.Result), Comment: statecall.CommentText(a.Comment)}
	if given, ok := a.Changes.(*value.Map); ok {
		return result.WithAll(given), nil
	}
	triggers := []string{}
	for _, chunk := range call.Triggers {
		triggers = append(triggers, chunk.Module+": "+chunk.ID)
	}
	return result.With("Requisites with changes", triggers), nil
}

func checkPillar(_ context.Context, call *state.Call, a struct {
	state.Named
	Present    []string `arg:"present"`
	Boolean    []string `arg:"boolean"`
	Integer    []string `arg:"integer"`
	String     []string `arg:"string"`
	Listing    []string `arg:"listing"`
	Dictionary []string `arg:"dictionary"`
	Verbose    bool     `arg:"verbose"`
}) (state.Result, error) {
	failed, passed := value.NewMap(), value.NewMap()
	for _, check := range []struct {
		keys       []string
		kind, name string
	}{
		{a.Present, "", "None"}, {a.Boolean, "bool", "<class 'bool'>"}, {a.Integer, "int", "<class 'int'>"},
		{a.String, "str", "(<class 'str'>,)"}, {a.Listing, "list", "<class 'list'>"}, {a.Dictionary, "dict", "<class 'dict'>"},
	} {
		for _, key := range check.keys {
			found, _ := pyval.Traverse(call.Pillar(), key, ":")
			switch kind := pyval.TypeName(found); {
			case found == nil:
				failed.Set(key, "is missing")
			case check.kind != "" && kind != check.kind && (kind != "bool" || check.kind != "int"):
				failed.Set(key, "is not "+check.name)
			default:
				passed.Set(key, check.name)
			}
		}
	}
	if failed.Len()+passed.Len() == 0 {
		return state.Failed("Missing required argument: name at least one key to check."), nil
	}
	result := state.Result{Outcome: state.OutcomeOf(failed.Len() == 0)}
	for key, problem := range failed.All() {
		result.Comment += fmt.Sprintf("Pillar key \"%s\" %s.\n", key, problem)
	}
	if a.Verbose && passed.Len() > 0 {
		result.Comment += "Those keys passed the check:\n"
		for key, kind := range passed.All() {
			result.Comment += fmt.Sprintf("- %s (%s)\n", key, kind)
		}
	}
	return result, nil
}
