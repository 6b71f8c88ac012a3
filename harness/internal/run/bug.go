package run

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Bug is a scenario that is played to show one bug.
type Bug struct {
	Entry catalog.Entry
	// Defect is seeded into saltgo, or is "".
	Defect string
	// Rows has one element for each attempt.
	Rows []Row
	// telling has the checks whose failure is the bug. If it is empty, any check's is.
	telling []string
	// isUnproven is set if no real Salt has been seen to fail those.
	isUnproven bool
}

// FindBug takes a scenario, a defect, a file or the number of a Salt issue. With fixed, no defect is seeded.
func (o *Options) FindBug(selector string, fixed bool) (Bug, error) {
	entry, defect, err := selectBug(selector)
	if err != nil {
		return Bug{}, err
	}
	defect = cmp.Or(o.Defect, defect)
	seeded := o.OnlyGo()
	if seeded && defect == "" && len(entry.Defects) > 0 {
		defect = entry.Defects[0].Name
	}
	var telling []string
	for _, known := range entry.Defects {
		if defect == "" || known.Name == defect {
			telling = append(telling, known.Fails)
		}
	}
	if fails := entry.Upstream.Fails; fails != "" && (defect == "" || len(telling) == 0) {
		telling = []string{fails}
	}
	// A defect that stands for another issue than the scenario's has only ever been seen in saltgo.
	isOfOtherIssue := func(d scenario.Defect) bool {
		return d.Name == defect && d.Issue != 0 && d.Issue != entry.Upstream.Issue
	}
	unproven := slices.Contains(entry.Tags, UnprovenTag) || entry.Source.Dir == "" && !seeded && slices.ContainsFunc(entry.Defects, isOfOtherIssue)
	if !seeded || fixed {
		defect = ""
	}
	return Bug{Entry: entry, Defect: defect, Rows: o.rowsOf(o.SingleTrial(entry, defect)), telling: telling, isUnproven: unproven}, nil
}

// selectBug returns the scenario and, if the selector points at one of them, its defect.
func selectBug(selector string) (catalog.Entry, string, error) {
	builtIn, err := catalog.BuiltIn()
	if err != nil {
		return catalog.Entry{}, "", InternalError{err}
	}
	for _, entry := range builtIn {
		for _, defect := range entry.Defects {
			if defect.Name == selector && entry.Name != selector || defect.Issue != 0 && strconv.Itoa(defect.Issue) == selector {
				return entry, defect.Name, nil
			}
		}
	}
	entries, err := catalog.Select([]string{selector})
	if err != nil {
		return catalog.Entry{}, "", err
	} else if len(entries) != 1 {
		return catalog.Entry{}, "", fmt.Errorf("%s selects %d scenarios, and repro shows one", selector, len(entries))
	}
	return entries[0], "", nil
}

// CanClear reports whether a run in which the bug does not show says anything of the Salt that it ran on.
func (b Bug) CanClear() bool { return b.Defect != "" || !b.isUnproven }

// symptom is the telling check that failed, or else holds the verdict of them all.
func (b Bug) symptom(outcome result.Scenario) result.Check {
	var verdicts []result.Verdict
	for _, c := range outcome.Checks {
		if len(b.telling) > 0 && !slices.Contains(b.telling, c.Name) {
			continue
		} else if c.Verdict == result.Fail {
			return c
		}
		verdicts = append(verdicts, c.Verdict)
	}
	return result.Check{Verdict: result.Worst(verdicts...)}
}

// Seen gives the verdict of each attempt, where a failure means that the bug showed, and the first check that showed it.
func (b Bug) Seen(attempts []result.Scenario) (verdicts combine.Attempts, shown result.Check) {
	for _, outcome := range attempts {
		c := b.symptom(outcome)
		verdicts = append(verdicts, c.Verdict)
		if c.Verdict == result.Fail && shown.Name == "" {
			shown = c
		}
	}
	return verdicts, shown
}

// SymptomSoFar is only a preview, so a record that cannot be read gives none.
func (r *Runner) SymptomSoFar(b Bug) (none result.Check) {
	t := b.Rows[0].first()
	file, err := os.Open(filepath.Join(r.Out, t.folder(t.transports[0]), record.FileName))
	if err != nil {
		return none
	}
	defer file.Close()
	soFar, err := record.Open(file)
	if err != nil {
		return none
	}
	outcome, err := catalog.Judge(soFar)
	if err != nil {
		return none
	}
	return b.symptom(outcome)
}
