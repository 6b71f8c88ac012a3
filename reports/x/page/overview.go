package page

import (
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/reports/x/result"
)

const mostBroken = 40

// broken is a line at the top of a suite's report: a scenario that did not pass on some target, and why.
type broken struct {
	*section
	First result.Check
	// Others counts the scenario's further findings, and Hits the attempts that went the same way.
	Others, Hits, Attempts int
}

// brokenOf takes sections that are sorted by gravity.
func brokenOf(sections []*section) []broken {
	var all []broken
	for _, s := range sections {
		i := slices.IndexFunc(all, func(b broken) bool { return b.Name == s.Name && b.Target == s.Target && s.Load == nil })
		if findings := s.Findings(); i < 0 && len(findings) > 0 && len(all) < mostBroken {
			i, all = len(all), append(all, broken{section: s, First: findings[0], Others: len(findings) - 1})
		}
		if i >= 0 && s.Verdict != result.Skip {
			if all[i].Attempts++; s.Verdict == all[i].Verdict {
				all[i].Hits++
			}
		}
	}
	return all
}

// matrix has a row for each scenario and a column for each target.
type matrix struct {
	Targets []string
	Rows    []matrixRow
}

type matrixRow struct {
	Name  string
	Cells []cell
}

// cell links to the gravest of a scenario's attempts on a target.
type cell struct {
	Verdict  result.Verdict
	ID, Note string
}

// matrixOf returns nil if no scenario ran twice.
func matrixOf(sections []*section) *matrix {
	var names, targets []string
	attempts := map[[2]string][]*section{}
	m := &matrix{}
	for _, s := range sections {
		if !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
		if !slices.Contains(targets, s.Target) {
			targets, m.Targets = append(targets, s.Target), append(m.Targets, s.Target)
		}
		if s.Verdict != result.Skip {
			m.Targets[slices.Index(targets, s.Target)] = result.Scenario{Target: s.Target, Version: s.Version}.Salt()
		}
		attempts[[2]string{s.Name, s.Target}] = append(attempts[[2]string{s.Name, s.Target}], s)
	}
	if len(names) == len(sections) {
		return nil
	}
	for _, name := range names[:min(len(names), mostSections)] {
		row := matrixRow{Name: name}
		for _, target := range targets {
			row.Cells = append(row.Cells, cellOf(attempts[[2]string{name, target}]))
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}

func cellOf(attempts []*section) cell {
	if len(attempts) == 0 {
		return cell{}
	}
	gravest := slices.MinFunc(attempts, func(a, b *section) int { return result.Gravity(a.Verdict, b.Verdict) })
	c := cell{Verdict: gravest.Verdict, ID: gravest.ID}
	if len(attempts) > 1 {
		alike := slices.DeleteFunc(slices.Clone(attempts), func(s *section) bool { return s.Verdict != gravest.Verdict })
		c.Note = fmt.Sprintf("%d of %d", len(alike), len(attempts))
	}
	return c
}
