// Package answer reads what Salt answers: which states ran and how they ended, who stayed silent, and why a job failed.
package answer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
)

// tagSeparator stands between the module, id, name and function in the key of a state's result.
const tagSeparator = "_|-"

// StateFailure starts the words for a failed state.
const StateFailure = "failed state "

// State is one state's result.
type State struct {
	// Path leads to it from the top of the value.
	Path              pattern.Path
	ID, Function, SLS string
	Comment           string
	Failed            bool
	// Changed is set too if a dry run says that it would change something.
	Changed bool
	// Began is a time of day by its minion's clock. IsTimed is false of a state that tells neither that nor how long it Took.
	Began, Took time.Duration
	IsTimed     bool
	changes     any
	order       float64
}

// RunsStates reports whether a function's answer may hold the results of states that it ran itself.
func RunsStates(functions string) bool {
	return slices.ContainsFunc(strings.Split(functions, ","), func(function string) bool {
		return strings.HasPrefix(function, "state.") || function == "saltutil.runner"
	})
}

// States finds the results of states in a decoded value, each run's in the order in which they ran. It does not look
// into their changes, where an orchestration keeps the minions' own.
func States(v any) []State { return statesBelow(nil, v) }

func statesBelow(path pattern.Path, v any) []State {
	var own, deeper []State
	for key, part := range pattern.Parts(v) {
		below := append(slices.Clip(path), key)
		if state, ok := readState(below, part); ok {
			own = append(own, state)
		} else {
			deeper = append(deeper, statesBelow(below, part)...)
		}
	}
	slices.SortStableFunc(own, func(a, b State) int { return cmp.Compare(a.order, b.order) })
	return append(own, deeper...)
}

func readState(path pattern.Path, v any) (State, bool) {
	fields, _ := v.(map[string]any)
	result, hasResult := fields["result"]
	tag := strings.Split(path[len(path)-1], tagSeparator)
	if !hasResult || len(tag) < 4 {
		return State{}, false
	}
	changes, _ := fields["changes"].(map[string]any)
	state := State{
		Path: path, ID: tag[1], Function: tag[0] + "." + tag[len(tag)-1],
		Failed: result == false, Changed: result == nil || len(changes) > 0, changes: fields["changes"],
	}
	state.SLS, _ = fields["__sls__"].(string)
	if comment := fields["comment"]; comment != nil {
		state.Comment = pattern.Whole(comment)
	}
	if number, ok := fields["__run_num__"].(json.Number); ok {
		state.order, _ = number.Float64() // It only orders the lines of a message.
	}
	began, beganErr := time.Parse(time.TimeOnly, fmt.Sprint(fields["start_time"]))
	took, tookErr := time.ParseDuration(strings.TrimSuffix(fmt.Sprint(fields["duration"]), " ms") + "ms")
	state.Began, state.Took, state.IsTimed = began.Sub(began.Truncate(24*time.Hour)), took, beganErr == nil && tookErr == nil
	return state, true
}

// Failed keeps the states that failed.
func Failed(states []State) []State {
	return slices.DeleteFunc(slices.Clone(states), func(s State) bool { return !s.Failed })
}

// Name says which state it is.
func (s State) Name() string {
	if s.SLS == "" {
		return fmt.Sprintf("%s (%s)", s.ID, s.Function)
	}
	return fmt.Sprintf("%s (%s in %s)", s.ID, s.Function, s.SLS)
}

// Why gives a failed state's comment, what its command printed as errors, and the states that failed inside it.
func (s State) Why() string {
	text := fmt.Sprintf("%s%s: %s", StateFailure, s.Name(), cmp.Or(s.Comment, "it has no comment"))
	changes, _ := s.changes.(map[string]any)
	if stderr, _ := changes["stderr"].(string); stderr != "" {
		text += "\n" + strings.TrimSpace(stderr)
	}
	for _, inner := range Failed(States(changes["ret"])) {
		text += fmt.Sprintf("\non %s, %s", inner.Path[0], inner.Why())
	}
	return text
}
