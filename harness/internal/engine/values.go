package engine

import (
	"fmt"
	"maps"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Values returns those that steps have kept so far.
func (p *Player) Values() scenario.Values {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.values)
}

// fill has a step played with the values that it uses.
func (p *Player) fill(s *Playing) error {
	used, values := p.Scenario.Kept(s.Step), p.Values()
	for _, name := range used {
		if values[name] == nil {
			return fmt.Errorf("%s has not been kept yet", name)
		}
	}
	if len(used) > 0 {
		s.Step = scenario.Fill(values, s.Step)
	}
	return nil
}

// keep takes the values that a step names from its last result.
func (p *Player) keep(s *Playing) error {
	if len(s.Keep) == 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range p.Journal.Entries().From(s.Begin).Backward(record.Operations) {
		if entry.Operation.Step == s.Name {
			return p.values.Take(s.Step, entry.Operation.Result)
		}
	}
	return p.values.Take(s.Step, nil)
}
