package fleet

import (
	"fmt"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/rehearsal"
)

type stateResult struct {
	ID        string     `salt:"__id__"`
	SLS       string     `salt:"__sls__,omitempty"`
	Name      string     `salt:"name"`
	Result    bool       `salt:"result"`
	Comment   string     `salt:"comment"`
	Changes   *value.Map `salt:"changes"`
	RunNum    int        `salt:"__run_num__"`
	StartTime string     `salt:"start_time,omitempty"`
	// Milliseconds is Salt's duration.
	Milliseconds float64 `salt:"duration,omitempty"`
}

// resultsOf reports each state as being in order, as it is on most runs, unless its source is missing or the run has
// drawn a failure. If that is less than the size drawn, further states fill it up, since a master's work on a result
// goes by its parts as much as by its bytes.
func resultsOf(states []*rehearsal.State, missing map[*rehearsal.State]string, drawn cost) outcome {
	var tags []string
	var results []stateResult
	size, started := 0, time.Now().Add(-drawn.duration).Format("15:04:05.000000")
	add := func(tag string, result stateResult) {
		result.RunNum, result.StartTime, result.Changes, result.Milliseconds = len(results), started, value.NewMap(), 1
		tags, results = append(tags, tag), append(results, result)
		if drawn.size > 0 {
			packed, _ := value.Pack(result, value.Network) // A struct of text and numbers packs.
			size += len(tag) + 2 + len(packed)
		}
	}
	for _, state := range states {
		result := stateResult{ID: state.ID, SLS: state.SLS, Name: state.Name, Result: missing[state] == "", Comment: missing[state]}
		if result.Result {
			result.Comment = "Simulated by saltsim: " + state.Name + " was not examined"
		}
		add(state.Tag(), result)
	}
	for size < drawn.size || drawn.fails && len(results) == 0 {
		name := fmt.Sprintf("saltsim-filler-%05d", len(results))
		add("test_|-"+name+"_|-"+name+"_|-nop", stateResult{
			ID: name, SLS: "saltsim", Name: name, Result: true, Comment: "Simulated by saltsim, to reach the size that the profile gives",
		})
	}
	if drawn.fails {
		results[len(results)-1].Result, results[len(results)-1].Comment = false, SimulatedFailure
	}
	all, retcode := value.NewMap(), 0
	for i, result := range results {
		result.Milliseconds = max(0.001, float64(drawn.duration.Microseconds()/int64(len(results)))/1000)
		if all.Set(tags[i], value.From(result)); !result.Result {
			retcode = retcodeStateFailure
		}
	}
	return outcome{result: all, retcode: retcode}
}

// nothingAssigned is the result of a highstate that no top file has anything for.
func nothingAssigned() outcome {
	result := stateResult{Name: "No States", Comment: "No Top file or master_tops data matches found.", Changes: value.NewMap()}
	return outcome{result: value.NewMap("no_|-states_|-states_|-None", result), retcode: retcodeStateFailure, unassigned: true}
}
