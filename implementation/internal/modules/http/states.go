package http

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("http.query", "Fail unless a web request's answer has a text or a status.", check),
		state.New("http.wait_for_successful_query", "Repeat http.query until it succeeds.", func(ctx context.Context, call *state.Call, a checkArgs) (state.Result, error) {
			a.WaitFor = cmp.Or(a.WaitFor, 5*time.Minute)
			return check(ctx, call, a)
		}),
	}
}

type checkArgs struct {
	state.Named
	Match       *string       `arg:"match"`
	MatchType   string        `arg:"match_type" default:"string"`
	Status      any           `arg:"status"`
	StatusType  string        `arg:"status_type" default:"string"`
	WaitFor     time.Duration `arg:"wait_for"`
	Interval    time.Duration `arg:"request_interval" default:"0.25"`
	state.Extra               // for the function
}

func check(ctx context.Context, call *state.Call, a checkArgs) (state.Result, error) {
	if a.Match == nil && a.Status == nil {
		return state.Failed(" Either match text (match) or a status code (status) is required."), nil
	}
	args := function.Args{Positional: []any{a.Name}, Keywords: a.Keywords}.With("text", true).With("status", true).With("test", call.Test)
	for deadline := time.Now().Add(a.WaitFor); ; {
		answer, err := statecall.Ask[*value.Map](ctx, call, "http.query", args)
		if err != nil {
			return state.Result{}, err
		}
		result, err := a.judge(answer)
		if call.Test {
			return state.Pending("%s (TEST MODE)", result.Comment), err
		}
		if err != nil || result.Outcome == state.Success || time.Now().After(deadline) {
			return result, err
		}
		if err := statecall.Pause(ctx, a.Interval); err != nil {
			return result, err
		}
	}
}

func (a checkArgs) judge(answer *value.Map) (result state.Result, err error) {
	var findings []string
	note := func(found bool, subject string) {
		findings = append(findings, subject+map[bool]string{true: " was found.", false: " was not found."}[found])
		result.Outcome = max(result.Outcome, state.OutcomeOf(found))
	}
	search := func(pattern, text string) bool {
		found, invalid := textedit.Search(text, pattern, 0)
		err = cmp.Or(err, invalid)
		return found
	}
	text, _ := answer.At("text").(string)
	switch {
	case a.Match == nil:
	case a.MatchType == "pcre":
		note(search(*a.Match, text), `Match pattern "`+*a.Match+`"`)
	case a.MatchType == "string":
		note(strings.Contains(text, *a.Match), `Match text "`+*a.Match+`"`)
	default:
		err = errors.New("match_type must be string or pcre")
	}
	status, wanted := pyval.Str(answer.At("status")), pyval.Str(a.Status)
	list, isList := a.Status.([]any)
	switch {
	case a.Status == nil:
	case isList && slices.ContainsFunc(list, func(item any) bool { return pyval.Str(item) == status }):
		note(true, "Status "+status)
	case isList:
		findings, result.Outcome = append(findings, "Statuses "+wanted+" were not found."), state.Failure
	case a.StatusType == "pcre":
		note(search(wanted, status), `Status pattern "`+wanted+`"`)
	default:
		note(status == wanted, "Status "+wanted)
	}
	if result.Outcome == state.Failure && answer.Has("error") {
		findings = append(findings, pyval.Str(answer.At("error")))
	}
	result.Comment = strings.Join(findings, " ")
	return result, err
}
