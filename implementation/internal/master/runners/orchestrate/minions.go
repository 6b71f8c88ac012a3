package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// dispatchArgs say which minions run a job, and how.
type dispatchArgs struct {
	state.Named
	Target     any                `arg:"tgt,required"`
	TargetType string             `arg:"tgt_type" default:"glob"`
	SSH        bool               `arg:"ssh"`
	Returner   string             `arg:"ret"`
	RetConfig  any                `arg:"ret_config"`
	RetKwargs  any                `arg:"ret_kwargs"`
	MayFail    function.CommaList `arg:"fail_minions"`
	Timeout    time.Duration      `arg:"timeout"`
	Batch      string             `arg:"batch"`
	Subset     int                `arg:"subset"`
}

// dispatch returns the answers sorted by minion. The silent minions are among them only if they are expected.
func (m Master) dispatch(ctx context.Context, call *state.Call, a dispatchArgs, name string, args function.Args, expect bool) (answers []localclient.Return, err error) {
	if a.SSH {
		return nil, function.ArgumentNotAvailable("ssh")
	}
	job := localclient.Job{
		Target: a.Target, TargetType: a.TargetType, Function: name, Args: args.Wire(),
		Returner: a.Returner, Timeout: a.Timeout, Options: value.NewMap(),
	}
	for option, setting := range value.NewMap("ret_config", a.RetConfig, "ret_kwargs", a.RetKwargs).All() {
		if setting != nil {
			job.Options.Set(option, setting)
		}
	}
	if a.Subset > 0 {
		job, err = m.Client.Subset(ctx, job, a.Subset)
	}
	if err == nil && a.Batch == "" {
		answers, err = m.Client.Run(ctx, job)
	} else if err == nil {
		var down []localclient.Return
		answers, err = localclient.Gather(m.Client.Batch(ctx, job, localclient.Batch{
			Size: a.Batch, FailHard: call.Chunk.Low.At("failhard") == true || call.Settings().FailHard,
			Down: func(minion string) { down = append(down, localclient.Unanswered(minion, "")) },
		}))
		answers = append(answers, down...)
	}
	if errors.Is(err, localclient.ErrNoMinions) {
		return nil, nil
	}
	answers = slices.DeleteFunc(answers, func(answer localclient.Return) bool { return answer.Silent && !expect })
	slices.SortFunc(answers, func(a, b localclient.Return) int { return cmp.Compare(a.Minion, b.Minion) })
	return answers, err
}

// firstJID names the job behind the answers or, since a batch has several, the first of them.
func firstJID(answers []localclient.Return) string {
	for _, answer := range answers {
		if answer.JID != "" {
			return answer.JID
		}
	}
	return ""
}

type stateArgs struct {
	dispatchArgs
	Highstate  bool               `arg:"highstate"`
	Top        string             `arg:"top"`
	SLS        function.CommaList `arg:"sls"`
	Test       *bool              `arg:"test"`
	Pillar     *value.Map         `arg:"pillar"`
	Expect     bool               `arg:"expect_minions" default:"true"`
	AllowFail  int                `arg:"allow_fail"`
	Concurrent bool               `arg:"concurrent"`
	Queue      any                `arg:"queue" default:"false"`
	Pillarenv  any                `arg:"pillarenv"`
	Exclude    any                `arg:"exclude"`
	Saltenv    any                `arg:"saltenv"`
}

func (a stateArgs) call(call *state.Call) (name string, args function.Args) {
	switch {
	case a.Highstate:
		name = "state.highstate"
	case a.Top != "":
		name, args = "state.top", function.Positional(a.Top)
	case len(a.SLS) > 0:
		name, args = "state.sls", function.Positional(strings.Join(a.SLS, ","))
	}
	// The orchestration's own test mode wins, so that a dry run can never change a minion.
	if call.Test || a.Test != nil {
		args = args.With("test", call.Test || *a.Test)
	}
	if a.Pillar.Len() > 0 {
		args = args.With("pillar", a.Pillar)
	}
	for keyword, setting := range value.NewMap("pillarenv", a.Pillarenv, "saltenv", call.Chunk.Low.At("saltenv"), "exclude", a.Exclude).All() {
		if setting != nil {
			args = args.With(keyword.(string), setting)
		}
	}
	return name, args.With("queue", a.Queue).With("concurrent", a.Concurrent)
}

func (m Master) applyStates(ctx context.Context, call *state.Call, a stateArgs) (state.Result, string, error) {
	name, args := a.call(call)
	if name == "" {
		return state.Failed("No highstate or sls specified, no execution made"), "", nil
	}
	answers, err := m.dispatch(ctx, call, a.dispatchArgs, name, args, a.Expect)
	if err != nil {
		return state.Result{}, "", err
	}
	if len(answers) == 0 && a.Expect {
		return state.Failed("No minions returned"), "", nil
	}
	var failed, updated, unchanged []string
	reasons := ""
	runs := localclient.Values(answers)
	for _, answer := range answers {
		succeeded, changed := judgeRun(answer.Value)
		if !succeeded && !slices.Contains(a.MayFail, answer.Minion) {
			failed = append(failed, answer.Minion)
			reasons += reasonOf(answer)
		}
		if succeeded && !changed {
			unchanged = append(unchanged, answer.Minion)
			runs.Delete(answer.Minion)
		} else {
			updated = append(updated, answer.Minion)
		}
	}
	result := state.Done("States ran successfully.%s%s", sentence(" Updating %s.", updated), sentence(" No changes made to %s.", unchanged))
	if len(failed) > a.AllowFail {
		result = state.Failed("%s%s", sentence("Run failed on minions: %s", failed), reasons)
	} else if len(updated) > 0 && args.Keywords.At("test") == true {
		result.Outcome = state.WouldChange
	}
	if len(updated) > 0 {
		result = result.With("out", "highstate").With("ret", runs)
	}
	return result, firstJID(answers), nil
}

// judgeRun reads a minion's answer to a state run. Anything but results, such as a list of errors, is a failure.
func judgeRun(answer any) (succeeded, changed bool) {
	results, _ := answer.(*value.Map)
	succeeded = results.Len() > 0
	for _, entry := range results.All() {
		result, _ := entry.(*value.Map)
		succeeded = succeeded && result.Has("result") && result.At("result") != false
		changed = changed || pyval.Truthy(result.At("changes"))
	}
	return succeeded, changed
}

// reasonOf is a line on why a minion ran no states. It is empty if it ran some, since their results say why.
func reasonOf(answer localclient.Return) string {
	reason := "returned " + pyval.Repr(answer.Value) + " instead of a state result."
	switch returned := answer.Value.(type) {
	case *value.Map:
		if returned.Len() > 0 {
			return ""
		}
	case []any:
		problems := make([]string, len(returned))
		for i, problem := range returned {
			problems[i] = pyval.Str(problem)
		}
		if len(problems) > 0 {
			reason = "returned errors: " + strings.Join(problems, "; ")
		}
	}
	if answer.Silent {
		reason = "did not return a state result."
	}
	return "\nMinion " + answer.Minion + " " + reason
}

// sentence names the minions in format, or is empty if there are none.
func sentence(format string, minions []string) string {
	if len(minions) == 0 {
		return ""
	}
	return fmt.Sprintf(format, strings.Join(minions, ", "))
}

type functionArgs struct {
	dispatchArgs
	Args   any        `arg:"arg"`
	Kwarg  *value.Map `arg:"kwarg"`
	Expect bool       `arg:"expect_minions"`
	// Judge names an execution function that says whether an answer is good.
	Judge string `arg:"fail_function"`
}

func (m Master) runFunction(ctx context.Context, call *state.Call, a functionArgs) (state.Result, string, error) {
	if call.Test {
		return state.Pending("Function %s would be executed on target %s", a.Name, pyval.Str(a.Target)), "", nil
	}
	args := function.Args{Keywords: a.Kwarg}
	var warnings []string
	switch given := a.Args.(type) {
	case nil:
	case []any:
		args.Positional = given
	default:
		args.Positional = value.From(strings.Fields(pyval.Str(given))).([]any)
		warnings = []string{"Please specify 'arg' as a list of arguments."}
	}
	answers, err := m.dispatch(ctx, call, a.dispatchArgs, a.Name, args, a.Expect)
	if err != nil {
		return state.Result{}, "", err
	}
	if len(answers) == 0 {
		return state.Failed("No minions responded"), "", nil
	}
	var all, failed []string
	for _, answer := range answers {
		var good any = answer.Retcode == 0 && answer.Value != false
		if good == true && a.Judge != "" {
			if good, err = call.Call(ctx, a.Judge, function.Args{Positional: []any{answer.Value}}); err != nil {
				return state.Result{}, "", err
			}
		}
		all = append(all, answer.Minion)
		if !pyval.Truthy(good) && !slices.Contains(a.MayFail, answer.Minion) {
			failed = append(failed, answer.Minion)
		}
	}
	result := state.Done("Function ran successfully.")
	if len(failed) > 0 {
		result = state.Failed("Running function %s failed on minions: %s", a.Name, strings.Join(failed, ", "))
	}
	result.Comment += fmt.Sprintf(" Function %s ran on %s.", a.Name, strings.Join(all, ", "))
	result.Warnings = warnings
	return result.With("ret", localclient.Values(answers)), firstJID(answers), nil
}
