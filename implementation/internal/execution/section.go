package execution

import (
	"sync"

	"github.com/saltsim/saltsim/implementation/value"
)

// A Section is a part of the configuration that pillar may add to and that functions may change while
// the minion runs: the schedule, or the beacons. It is safe for concurrent use.
type Section struct {
	apply func(merged *value.Map)

	mu                     sync.Mutex
	configured, fromPillar *value.Map
}

// NewSection returns a section that calls apply with all its entries after each change.
func NewSection(configured *value.Map, apply func(merged *value.Map)) *Section {
	return &Section{apply: apply, configured: configured, fromPillar: value.NewMap()}
}

// Entries returns a copy of the entries from the chosen sources. The configuration wins over pillar.
func (s *Section) Entries(configured, fromPillar bool) *value.Map {
	s.mu.Lock()
	defer s.mu.Unlock()
	var layers []*value.Map
	if fromPillar {
		layers = append(layers, s.fromPillar)
	}
	if configured {
		layers = append(layers, s.configured)
	}
	return overlay(layers...).Clone()
}

// SetPillar replaces the entries that come from pillar. Anything but a map means none.
func (s *Section) SetPillar(entries any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fromPillar, _ := entries.(*value.Map)
	s.fromPillar = overlay(fromPillar)
	s.apply(overlay(s.fromPillar, s.configured))
}

// Edit lets change alter a copy of the configured entries, and adopts it unless change fails.
func (s *Section) Edit(change func(configured *value.Map) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	edited := s.configured.Clone()
	if err := change(edited); err != nil {
		return err
	}
	s.configured = edited
	s.apply(overlay(s.fromPillar, s.configured))
	return nil
}
