package check

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// NoErrors names a standard check. A scenario may have a check of its own by that name too.
const NoErrors = "no-errors"

var noErrors = standard{
	StandardCheck: scenario.StandardCheck{Waivable: true, About: document.About{
		Name: NoErrors, Doc: "Nothing [went wrong](scenarios.md#errors) that the scenario does not expect. Under load it judges only the commands.",
	}},
	judge: judge.noErrors,
}

const mostErrorsShown = 20

// noErrors fails on whatever went wrong that the scenario did not expect and no fault explains.
func (j judge) noErrors() result.Check {
	if j.load != nil && !slices.ContainsFunc(j.scenario.AllSteps(), func(step *scenario.Step) bool { return step.IsCommand }) {
		return result.Check{}
	}
	found := j.mishaps()
	if len(found.unexpected) > 0 {
		return fail("%s", describeMishaps(found.unexpected))
	}
	switch gaps := j.gaps(); {
	case !j.notesFailures():
		return skip("the record is from a release that kept no return codes, and its commands show no error")
	case len(gaps) > 0:
		return inconclusive("%s was not observed throughout: %s", gaps[0].Node, gaps[0].Reason)
	case found.unfinished != "":
		return inconclusive("`%s` never ended", found.unfinished)
	case found.accepted > 0:
		return pass("nothing went wrong but what the scenario expects or a fault explains")
	}
	return pass("no command or job gave an error")
}

func (j judge) notesFailures() bool {
	return len(pick(j.entries, func(e record.Entry) *record.Watch { return e.Watch })) > 0
}

// describeMishaps says each thing once, with the minions to which it happened. The first line is the first mishap.
func describeMishaps(all []mishap) string {
	type kind struct {
		step      *scenario.Step
		what, why string
	}
	var kinds []kind
	minions := map[kind][]string{}
	for _, m := range all {
		k := kind{m.step, m.what, m.why}
		if _, known := minions[k]; !known {
			kinds = append(kinds, k)
		}
		minions[k] = append(minions[k], m.minion)
	}
	var lines []string
	for _, k := range kinds[:min(len(kinds), mostErrorsShown)] {
		text := "`" + k.what + "`"
		if k.step != nil {
			text = "step " + k.step.Name + ": " + text
		}
		if ids := slices.Compact(slices.Sorted(slices.Values(minions[k]))); ids[len(ids)-1] != "" {
			text += " on " + result.Ranges(slices.DeleteFunc(ids, func(id string) bool { return id == "" }))
		}
		lines = append(lines, text+": "+k.why)
	}
	if more := len(kinds) - len(lines); more > 0 {
		lines = append(lines, "and "+count(more, "other error"))
	}
	return strings.Join(lines, "\n")
}
