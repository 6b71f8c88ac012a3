// Package sitediff holds what differs between two sides of a site, and renders that for a terminal, as JSON and as Markdown.
//
// The JSON format is stable; this Go API, like everything under x, may change in any release.
package sitediff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/saltsim/saltsim/reports/x/result"
)

// Format is the version of diff.json that this release writes.
const Format = 1

// Kind says what it is that differs.
type Kind string

// The kinds.
const (
	Compile     Kind = "compile"
	Gone        Kind = "gone"
	DryRun      Kind = "dry-run"
	Top         Kind = "top"
	State       Kind = "state"
	File        Kind = "file"
	Pillar      Kind = "pillar"
	Order       Kind = "order"
	Deprecation Kind = "deprecation"
)

var byGravity = []Kind{Compile, Gone, DryRun, Top, State, File, Pillar, Order, Deprecation}

// Compare puts the graver kind first.
func (k Kind) Compare(other Kind) int {
	return slices.Index(byGravity, k) - slices.Index(byGravity, other)
}

// Change says how it differs.
type Change string

// The changes.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
	Fails   Change = "fails"
	Mended  Change = "mended"
)

// Report is the content of diff.json.
type Report struct {
	Format   int            `json:"format"`
	Verdict  result.Verdict `json:"verdict"`
	Headline string         `json:"headline"`
	Command  string         `json:"command,omitempty"`
	// Problem says why the run did not get to its end.
	Problem string `json:"problem,omitempty"`
	Before  Side   `json:"before"`
	After   Side   `json:"after"`
	// Compiled is how many minions' states were, on each side.
	Compiled int      `json:"compiled"`
	Seconds  float64  `json:"seconds"`
	Notes    []string `json:"notes,omitempty"`
	// Master has what concerns no one minion.
	Master  Findings `json:"master"`
	Groups  []Group  `json:"groups"`
	Minions []Minion `json:"minions"`
}

// Side is a site on a Salt.
type Side struct {
	Site      string   `json:"site"`
	Target    string   `json:"target"`
	Version   string   `json:"version,omitempty"`
	Runtime   string   `json:"runtime"`
	Overrides []string `json:"overrides,omitempty"`
}

func (s Side) String() string { return s.Site + " on " + cmp.Or(s.Version, s.Target) }

// Findings are those of a minion, a group or the master.
type Findings struct {
	Differences []Difference `json:"differences"`
	Gaps        []Gap        `json:"unknown,omitempty"`
}

// Difference is one thing that the second side has otherwise.
type Difference struct {
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject"`
	Change  Change `json:"change"`
	Detail  string `json:"detail,omitempty"`
	// Diff is in the unified format, without file names.
	Diff     string `json:"diff,omitempty"`
	Accepted bool   `json:"accepted,omitempty"`
}

// Gap is something that could not be compared.
type Gap struct {
	Subject  string `json:"subject"`
	Detail   string `json:"detail"`
	Accepted bool   `json:"accepted,omitempty"`
}

// Minion is one of the site's.
type Minion struct {
	ID string `json:"id"`
	// CompiledAs names the minion whose states stand for this one's, if that is another.
	CompiledAs string `json:"compiled_as,omitempty"`
	Findings
}

// Group is the minions that differ alike.
type Group struct {
	Minions []string `json:"minions"`
	// Trait is a grain that they share, such as "role db".
	Trait string `json:"trait,omitempty"`
	// ShownFor is the minion whose name and addresses the findings have.
	ShownFor string `json:"shown_for"`
	Findings
}

// Open lists the differences that are not accepted.
func (f Findings) Open() []Difference {
	return slices.DeleteFunc(slices.Clone(f.Differences), func(d Difference) bool { return d.Accepted })
}

func (f Findings) openGaps() []Gap {
	return slices.DeleteFunc(slices.Clone(f.Gaps), func(g Gap) bool { return g.Accepted })
}

// AcceptedMarks is the same for two minions with the same findings if the same of them are accepted.
func (f Findings) AcceptedMarks() string {
	var marks []bool
	for _, d := range f.Differences {
		marks = append(marks, d.Accepted)
	}
	for _, gap := range f.Gaps {
		marks = append(marks, gap.Accepted)
	}
	return fmt.Sprint(marks)
}

// Verdict goes by what is not accepted.
func (f Findings) Verdict() result.Verdict {
	switch {
	case len(f.Open()) > 0:
		return result.Fail
	case len(f.openGaps()) > 0:
		return result.Inconclusive
	}
	return result.Pass
}

// WriteJSON writes diff.json.
func (r Report) WriteJSON(out io.Writer) error {
	r.Format, r.Groups = Format, append([]Group{}, r.Groups...)
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
