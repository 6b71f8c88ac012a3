// Package track holds what scenarios have been seen to do on real Salt releases. That is never typed: it is judged
// afresh from the records in fixtures/records.
package track

import (
	"compress/gzip"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Sighting is one kept run.
type Sighting struct {
	// File is the record's name, which ends in the verdict that it had when it was kept.
	File    string
	Version string
	// Verdict is about the scenario's bug alone. It is a failure only if a check named for the bug failed, and a
	// pass only if all of the scenario's own checks passed.
	Verdict result.Verdict
	// Symptom is the named check that failed.
	Symptom result.Check
	// Related is set if that check stands for another Salt issue than the scenario's own.
	Related int
	// Others are the further checks that failed or were inconclusive.
	Others []result.Check
}

// Of judges the kept runs of a scenario, oldest release first.
func Of(s *scenario.Scenario) ([]Sighting, error) {
	files, err := fs.Glob(fixtures.FS, path.Join("records", s.Name, "*.jsonl.gz"))
	if err != nil {
		return nil, err
	}
	var sightings []Sighting
	for _, file := range files {
		r, err := Read(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		sighting, err := Judge(s, r)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		sighting.File = path.Base(file)
		sightings = append(sightings, sighting)
	}
	slices.SortStableFunc(sightings, func(a, b Sighting) int { return slices.Compare(numbers(a.Version), numbers(b.Version)) })
	return sightings, nil
}

// Read opens a record by its path below fixtures.
func Read(name string) (*record.Record, error) {
	file, err := fixtures.FS.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return record.Read(text)
}

// Judge says what a run shows about the bug of s.
func Judge(s *scenario.Scenario, r *record.Record) (Sighting, error) {
	outcome, err := catalog.Judge(r)
	if err != nil {
		return Sighting{}, err
	}
	version, _, _ := strings.Cut(outcome.Version, " ")
	sighting := Sighting{Version: version, Verdict: result.Inconclusive}
	named, passed := namedChecks(s), map[string]bool{}
	for _, c := range outcome.Checks {
		switch {
		case c.Verdict == result.Pass:
			passed[c.Name] = true
		case c.Verdict == result.Fail && slices.Contains(named, c.Name) && sighting.Verdict != result.Fail:
			sighting.Verdict, sighting.Symptom = result.Fail, c
		case c.Verdict != result.Skip:
			sighting.Others = append(sighting.Others, c)
		}
	}
	for _, defect := range s.Defects {
		if defect.Fails == sighting.Symptom.Name && defect.Issue != 0 && defect.Issue != s.Upstream.Issue {
			sighting.Related = defect.Issue
		}
	}
	// A real Salt may fail a standard check for reasons of its own, which says nothing of this bug.
	required := append([]string{check.SiteCameUp}, named...)
	for _, c := range s.Checks {
		required = append(required, c.Name)
	}
	if !slices.ContainsFunc(required, func(name string) bool { return !passed[name] }) {
		sighting.Verdict = result.Pass
	}
	return sighting, nil
}

// namedChecks are those that show a Salt bug: upstream's, and that of each defect which stands for an issue.
func namedChecks(s *scenario.Scenario) (names []string) {
	if s.Upstream.Fails != "" {
		names = append(names, s.Upstream.Fails)
	}
	for _, defect := range s.Defects {
		if s.Upstream.Fails == "" || defect.Issue != 0 {
			names = append(names, defect.Fails)
		}
	}
	return names
}
