package folder

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/redact"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/shards"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// Judged is a run with no secret left in it, and its plays by the folders that its scenarios name.
type Judged struct {
	result.Run
	Plays map[string]*timeline.Play
}

// Judge makes one run of saved runs and of the records of a swarm's shards.
// The folders that it names are relative to out.
func Judge(inputs []string, out string) (Judged, error) {
	all := Judged{Plays: map[string]*timeline.Play{}}
	var swarm []record.Shard
	var verdicts []result.Verdict
	var origins []string
	for i, input := range inputs {
		if slices.ContainsFunc(inputs[:i], func(earlier string) bool { return sameFile(earlier, input) }) {
			return all, fmt.Errorf("%s is named twice", input)
		}
		found, err := shards.Read(input)
		if err != nil {
			return all, err
		} else if swarm = append(swarm, found...); len(found) > 0 {
			continue
		}
		saved, run, err := judgeSaved(input)
		if err != nil {
			return all, err
		}
		all.add(saved, saved.clean(run), out)
		origins = append(origins, slices.Repeat([]string{input}, len(run.Scenarios))...)
		if verdicts = append(verdicts, run.Verdict); len(inputs) > 1 {
			all.Command = "" // No one command made them all, and each scenario has its own.
		}
	}
	if len(swarm) > 0 {
		merged, err := shards.Merge(swarm)
		if err != nil {
			return all, err
		}
		all.Scenarios, verdicts = append(all.Scenarios, new(redact.Secrets).Scenario(merged)), append(verdicts, merged.Verdict)
	}
	all.Verdict = result.Worst(verdicts...)
	all.tellApart(origins)
	return all, nil
}

// tellApart names the input of each scenario that would otherwise have another's title.
func (all *Judged) tellApart(origins []string) {
	titles := map[string]int{}
	for _, outcome := range all.Scenarios {
		titles[outcome.Title()]++
	}
	for i, origin := range origins {
		if outcome := &all.Scenarios[i]; titles[outcome.Title()] > 1 {
			outcome.Variant = strings.TrimSpace(outcome.Variant + " from " + filepath.Base(origin))
		}
	}
}

func (all *Judged) add(saved *savedRun, run result.Run, out string) {
	moved := func(folder string) string {
		from, _ := filepath.Abs(out)
		to, _ := filepath.Abs(filepath.Join(saved.dir, folder))
		if relative, err := filepath.Rel(from, to); err == nil {
			return relative
		}
		return to
	}
	for folder, play := range saved.plays {
		play.Folder = moved(folder)
		all.Plays[play.Folder] = play
	}
	for _, outcome := range run.Scenarios {
		outcome.Records = slices.Clone(outcome.Records)
		for i, folder := range outcome.Records {
			outcome.Records[i] = moved(folder)
		}
		for i, c := range outcome.Checks {
			if c.Record != "" {
				outcome.Checks[i].Record = moved(c.Record)
			}
		}
		all.Scenarios = append(all.Scenarios, outcome)
	}
	all.Command, all.Problem = run.Command, cmp.Or(all.Problem, run.Problem)
}
