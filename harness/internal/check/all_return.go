package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// AllReturn wants an answer from every minion of the site.
type AllReturn struct {
	OfResults
	Value *scenario.Data `yaml:"value" doc:"What each answer must equal."`
	From  string         `yaml:"from" doc:"A glob for the ids of the minions that count."`
}

// About implements document.Kind.
func (*AllReturn) About() document.About {
	return document.About{Name: "all-return", Doc: "Each result has one answer from every running minion, and from no one else. An unexpected error is no answer."}
}

func (c *AllReturn) chart() timeline.Subject { return draw("", timeline.Traffic) }

func (c *AllReturn) judge(j judge, _ string) result.Check {
	counts := func(id string) bool { return c.From == "" || pattern.Glob(c.From, id) }
	comings := j.comingsAndGoings()
	expected := func(op command) []string {
		return slices.DeleteFunc(j.liveMinions(comings, op), func(id string) bool { return !counts(id) })
	}
	var last command
	for last = range j.commands(c.Step) {
	}
	if last.Operation != nil && c.From != "" && len(expected(last)) == 0 {
		return inconclusive("no running minion matches %s", c.From)
	}
	success := fmt.Sprintf("had an answer from all %s", count(len(expected(last)), "minion"))
	verdict := j.eachResult(c.Step, success, func(op command, got any) string {
		if len(op.Repeated) > 0 {
			return fmt.Sprintf("answered more than once for %s", result.Ranges(op.Repeated))
		}
		given, _ := got.(answers)
		want := answers{}
		for _, id := range expected(op) {
			if want[id] = given[id]; c.Value != nil {
				want[id] = pattern.Decode(c.Value.JSON())
			}
		}
		// Salt's tools also list a stopped minion, as silent.
		maps.DeleteFunc(given, func(id string, one any) bool {
			_, wanted := want[id]
			return !counts(id) || !wanted && answer.IsSilence(one)
		})
		return difference(got, want)
	})
	// An error is no answer, unless the scenario expects it.
	errors := slices.DeleteFunc(j.mishapsIn(c.Step), func(m mishap) bool {
		return m.silent || m.minion == "" || !counts(m.minion) || !m.step.Call.AnswersByMinion()
	})
	if verdict.Verdict == result.Pass && len(errors) > 0 {
		return fail("%s", describeMishaps(errors))
	}
	return verdict
}

// coming is a minion that joins, or is stopped.
type coming struct {
	position     int
	minion, node string
	joins        bool
}

func (j judge) comingsAndGoings() (all []coming) {
	kinds := record.Readies | record.Others
	if slices.ContainsFunc(j.scenario.NodesWith(scenario.Minion), func(n scenario.Node) bool { return j.scenario.Disturbs(n.Name) }) {
		kinds |= record.Events
	}
	for position, entry := range j.entries.Of(kinds) {
		switch {
		case entry.Event != nil:
			// One that was started behind a broken link has no Ready, and announces itself later.
			id, starts := strings.CutSuffix(strings.TrimPrefix(entry.Event.Tag, "salt/minion/"), "/start")
			if starts && j.scenario.Nodes[id].Role == scenario.Minion {
				all = append(all, coming{position, id, id, true})
			}
		case entry.Ready != nil:
			all = append(all, coming{position, entry.Ready.Minion, entry.Ready.Node, true})
		case entry.Stop != nil:
			all = append(all, coming{position: position, minion: entry.Stop.Node})
		case entry.Exit != nil && (entry.Exit.Killed || entry.Exit.AtStart):
			all = append(all, coming{position: position, minion: entry.Exit.Node})
		}
	}
	return all
}

// liveMinions lists those that had joined, had not been stopped, and were below the master, when a command ended.
func (j judge) liveMinions(comings []coming, op command) []string {
	if op.Operation == nil {
		return nil
	}
	master := j.stepOf(op.Operation).Node
	reaches, live := map[string]bool{}, map[string]bool{}
	for _, c := range comings {
		if c.position > op.position {
			break
		} else if !c.joins {
			for _, id := range append([]string{c.minion}, j.scenario.Nodes[c.minion].Controls...) {
				delete(live, id)
			}
			continue
		}
		if _, known := reaches[c.node]; !known {
			reaches[c.node] = j.scenario.Reaches(master, c.node)
		}
		if reaches[c.node] {
			live[c.minion] = true
		}
	}
	return slices.Collect(maps.Keys(live))
}
