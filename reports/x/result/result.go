// Package result holds the verdicts of a run and renders them for a terminal, as JSON, JUnit and Markdown.
//
// The JSON format is stable; this Go API, like everything under x, may change in any release.
package result

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
)

// Format is the version of result.json that this release writes.
const Format = 1

// Verdict is the outcome of a check, a scenario or a run.
type Verdict string

// The four verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	Skip         Verdict = "skip"
)

// Worst returns the gravest verdict: a failure outranks doubt, and doubt outranks a pass.
// With nothing but skips, nothing was judged, which is inconclusive.
func Worst(verdicts ...Verdict) Verdict {
	for _, v := range []Verdict{Fail, Inconclusive, Pass} {
		if slices.Contains(verdicts, v) {
			return v
		}
	}
	return Inconclusive
}

// Run is the content of result.json.
type Run struct {
	Format  int     `json:"format"`
	Verdict Verdict `json:"verdict"`
	// Command is the shell command that repeats the run.
	Command string `json:"command,omitempty"`
	// Problem says why the run did not get to its end.
	Problem   string     `json:"problem,omitempty"`
	Scenarios []Scenario `json:"scenarios"`
}

// Scenario is the outcome of one scenario, on each of its transports.
type Scenario struct {
	Name string `json:"name"`
	// Variant tells apart the outcomes of one scenario on several targets or in several attempts.
	Variant string  `json:"variant,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Reason says what a skipped scenario lacked.
	Reason  string `json:"reason,omitempty"`
	Runtime string `json:"runtime"`
	Target  string `json:"target"`
	// Version is what the master printed for --version.
	Version string `json:"version,omitempty"`
	Defect  string `json:"defect,omitempty"`
	// Minions is how many virtual minions signed in, and RealMinions how many minion daemons.
	Minions     int     `json:"minions"`
	RealMinions int     `json:"real_minions"`
	Seconds     float64 `json:"seconds"`
	Checks      []Check `json:"checks"`
	// Warnings are what the user has to know besides: options that a daemon warned of, and files left out.
	Warnings    []string      `json:"warnings,omitempty"`
	Load        *Load         `json:"load,omitempty"`
	Calibration []Calibration `json:"calibration,omitempty"`
	// Command is the shell command that repeats this scenario alone.
	Command string `json:"command,omitempty"`
	// Records are the folders with the record and the logs of each play, relative to result.json.
	Records []string `json:"records,omitempty"`
}

// Check is the outcome of one check.
type Check struct {
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	Message   string  `json:"message"`
	Transport string  `json:"transport,omitempty"`
	// Evidence is longer text behind the message: stacks, or the end of a log.
	Evidence string `json:"evidence,omitempty"`
	// Record is the one of the scenario's Records that the verdict rests on.
	Record string `json:"record,omitempty"`
}

// Title is the scenario's name and its variant.
func (s Scenario) Title() string { return strings.TrimSpace(s.Name + " " + s.Variant) }

// From returns the outcome of one play, with the folder of its record noted in it and in its checks.
func (s Scenario) From(folder string) Scenario {
	s.Records, s.Checks = []string{folder}, slices.Clone(s.Checks)
	for i := range s.Checks {
		s.Checks[i].Record = folder
	}
	return s
}

// WriteJSON writes result.json.
func (r Run) WriteJSON(out io.Writer) error {
	r.Format = Format
	r.Scenarios = append([]Scenario{}, r.Scenarios...)
	for i, s := range r.Scenarios {
		r.Scenarios[i].Checks = append([]Check{}, s.Checks...) // [] rather than null
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// Label is a check's name, with its transport if the scenario ran on several.
func (s Scenario) Label(c Check) string {
	if slices.ContainsFunc(s.Checks, func(other Check) bool { return other.Transport != c.Transport }) {
		return c.Name + " (" + c.Transport + ")"
	}
	return c.Name
}
