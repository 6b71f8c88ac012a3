package run

import (
	"slices"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/reports/x/result"
)

// KnownBugs sorts the bugs of the history by what a run showed of them on one Salt.
type KnownBugs struct {
	Target, Version string
	// Present showed, by the check that is named for each. Of the Undecided that check could not tell, or did not run.
	Present, Absent, Undecided, Skipped []catalog.Entry
}

// KnownBugs has an element for each Salt that played any of the history. The rows are those that were played.
func (r *Runner) KnownBugs(rows []Row) (all []KnownBugs) {
	for target := range r.Targets {
		var known KnownBugs
		var entries []catalog.Entry
		attempts := map[string][]result.Scenario{}
		for i, outcome := range r.Results {
			t := rows[i].first()
			if t.target != target || t.entry.Source.Dir != "" || !slices.Contains(t.entry.Tags, HistoryTag) {
				continue
			}
			if attempts[outcome.Name] == nil {
				entries = append(entries, t.entry)
			}
			attempts[outcome.Name], known.Target = append(attempts[outcome.Name], outcome), outcome.Target
			if outcome.Version != "" {
				known.Version = outcome.Version
			}
		}
		for _, entry := range entries {
			known.add(entry, attempts[entry.Name])
		}
		if len(entries) > 0 {
			all = append(all, known)
		}
	}
	return all
}

func (k *KnownBugs) add(entry catalog.Entry, attempts []result.Scenario) {
	var verdicts combine.Attempts
	for _, outcome := range attempts {
		verdicts = append(verdicts, verdictOnBug(entry, outcome))
	}
	switch verdict := verdicts.Verdict(); {
	case verdict == result.Fail:
		k.Present = append(k.Present, entry)
	case verdict == result.Pass:
		k.Absent = append(k.Absent, entry)
	case attempts[0].Verdict == result.Skip:
		k.Skipped = append(k.Skipped, entry)
	default:
		k.Undecided = append(k.Undecided, entry)
	}
}

// verdictOnBug goes by the named check, but only if the scenario's other checks show that it was played as meant.
// Where those fail too, a failure of the named one still counts, since most bugs have several symptoms.
func verdictOnBug(entry catalog.Entry, outcome result.Scenario) result.Verdict {
	verdict := Bug{telling: []string{entry.Upstream.Fails}}.symptom(outcome).Verdict
	if verdict != result.Pass {
		return verdict
	}
	for _, own := range entry.Checks {
		doubts := func(c result.Check) bool {
			return c.Name == own.Name && c.Verdict != result.Pass && c.Verdict != result.Skip
		}
		if slices.ContainsFunc(outcome.Checks, doubts) {
			return result.Inconclusive
		}
	}
	return result.Pass
}
