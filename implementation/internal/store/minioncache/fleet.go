package minioncache

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

// Fleet resolves targets against a master's accepted minions.
type Fleet struct {
	Keys  *keystore.Store
	Cache *Cache

	nodegroups *value.Map
	useCache   bool
}

// OpenFleet returns the fleet of the given master. It touches nothing on disk.
func OpenFleet(cfg *config.Master) *Fleet {
	return &Fleet{
		Keys: keystore.Open(cfg.SharedPKIDir()), Cache: Open(cfg.CacheDir),
		nodegroups: cfg.Nodegroups, useCache: cfg.MinionDataCache,
	}
}

// Query is a target and how strictly to read it.
type Query struct {
	Target    any
	Type      string
	Delimiter string
	// KnownOnly leaves out minions that might match but have no cached data.
	KnownOnly bool
	// ExactPillar is target.Options.ExactPillar.
	ExactPillar bool
}

// Selection is who a target names. Neither slice is nil.
type Selection struct {
	Minions []string
	// Missing holds the ids that the target lists but that have no accepted key.
	Missing []string
	// unknown holds those of Minions that are there only because nothing is cached of them.
	unknown map[string]bool
}

// DropUnknown takes minions without cached data to have no grains and no pillar, as Salt does when it says whom to expect.
func (s *Selection) DropUnknown() {
	s.Minions = slices.DeleteFunc(s.Minions, func(id string) bool { return s.unknown[id] })
}

// Select returns the accepted minions that a query names.
func (f *Fleet) Select(query Query) (Selection, error) {
	return f.selectWithin(target.NewBudget(), query)
}

func (f *Fleet) selectWithin(budget *target.Budget, query Query) (Selection, error) {
	selection := Selection{Minions: []string{}, Missing: []string{}, unknown: map[string]bool{}}
	matcher, err := f.compile(query)
	if err != nil {
		return selection, err
	}
	for _, id := range matcher.Listed() {
		if !f.Keys.Has(keystore.Accepted, id) {
			selection.Missing = append(selection.Missing, id)
		}
	}
	// A job for a few ids must not cost more in a larger fleet.
	if only := matcher.Only(); only != nil {
		for _, id := range only {
			if f.Keys.Has(keystore.Accepted, id) {
				selection.Minions = append(selection.Minions, id)
			}
		}
		keystore.Sort(selection.Minions)
		return selection, nil
	}
	accepted, err := f.Keys.List(keystore.Accepted)
	for _, id := range accepted {
		matches, known := f.matches(budget, matcher, id)
		if matches && (known || !query.KnownOnly) {
			selection.Minions = append(selection.Minions, id)
		}
		if !known && f.useCache && !budget.Match(matcher, id, value.NewMap(), value.NewMap()) {
			selection.unknown[id] = true
		}
		if err := budget.Err(); err != nil {
			return Selection{Minions: []string{}, Missing: []string{}}, err
		}
	}
	return selection, err
}

// Includes reports whether a query names an accepted minion. One that is malformed or too costly names none.
func (f *Fleet) Includes(query Query, id string) bool {
	budget := target.NewBudget()
	return f.Keys.Has(keystore.Accepted, id) && f.includes(budget, query, id) && budget.Err() == nil
}

// includes reports whether a query names one minion, without trying all the others.
func (f *Fleet) includes(budget *target.Budget, query Query, id string) bool {
	matcher, err := f.compile(query)
	if err != nil {
		return false
	}
	matches, known := f.matches(budget, matcher, id)
	return matches && (known || !query.KnownOnly)
}

func (f *Fleet) compile(query Query) (*target.Matcher, error) {
	return target.Compile(query.Target, query.Type, target.Options{
		Delimiter: query.Delimiter, Nodegroups: f.nodegroups, ExactPillar: query.ExactPillar,
	})
}

// matches is also true of a minion that might match, of which known is then false.
func (f *Fleet) matches(budget *target.Budget, matcher *target.Matcher, id string) (matches, known bool) {
	if possible, certain := budget.MatchID(matcher, id); certain {
		return possible, true
	}
	if f.useCache {
		if data, known := f.Cache.Data(id); known {
			return budget.Match(matcher, id, data.Grains, data.Pillar), true
		}
	}
	return true, false
}
