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
	// Verdict is a failure only if a check that the scenario names for its bug failed.
	Verdict result.Verdict
}

// Of judges the kept runs of a scenario.
func Of(s *scenario.Scenario) ([]Sighting, error) {
	files, err := fs.Glob(fixtures.FS, path.Join("records", s.Name, "*.jsonl.gz"))
	if err != nil {
		return nil, err
	}
	var sightings []Sighting
	for _, file := range files {
		r, err := read(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		sighting, err := judge(r)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		sighting.File = path.Base(file)
		sightings = append(sightings, sighting)
	}
	return sightings, nil
}

func read(name string) (*record.Record, error) {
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

func judge(r *record.Record) (Sighting, error) {
	s, err := scenario.Parse(r.Header.Scenario, []byte(r.Header.Source), r.Header.Params)
	if err != nil {
		return Sighting{}, err
	}
	outcome, err := check.Judge(r)
	version, _, _ := strings.Cut(outcome.Version, " ")
	sighting := Sighting{Version: version, Verdict: outcome.Verdict}
	showsBug := func(c result.Check) bool {
		return c.Verdict == result.Fail && slices.ContainsFunc(s.Defects, func(d scenario.Defect) bool { return d.Fails == c.Name })
	}
	if outcome.Verdict == result.Fail && !slices.ContainsFunc(outcome.Checks, showsBug) {
		sighting.Verdict = result.Inconclusive
	}
	return sighting, err
}
