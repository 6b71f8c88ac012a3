package run

import (
	"cmp"

	"github.com/saltsim/saltsim/harness/internal/run/combine"
)

// Matrix sets scenarios against targets.
type Matrix struct {
	// Targets and Versions have one element for each column. A version is "" if no site came up.
	Targets, Versions []string
	Scenarios         []string
	// Cells has the columns of each scenario.
	Cells map[string][]combine.Attempts
}

// Matrix is that of the rows that have been reported.
func (r *Runner) Matrix(rows []Row) Matrix {
	m := Matrix{Versions: make([]string, len(r.Targets)), Cells: map[string][]combine.Attempts{}}
	for i := range r.Targets {
		m.Targets = append(m.Targets, r.titleOf(Trial{target: i}))
	}
	for i, outcome := range r.Results {
		if m.Cells[outcome.Name] == nil {
			m.Scenarios, m.Cells[outcome.Name] = append(m.Scenarios, outcome.Name), make([]combine.Attempts, len(m.Targets))
		}
		column := rows[i].first().target
		m.Cells[outcome.Name][column] = append(m.Cells[outcome.Name][column], outcome.Verdict)
		if !rows[i].first().spans {
			m.Versions[column] = cmp.Or(m.Versions[column], outcome.Version)
		}
	}
	return m
}
