package config

import (
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Engine is one entry of the engines option.
type Engine struct {
	// Module is engine_module, or else the entry's name.
	Module string
	// Keywords are the arguments of the module's start function.
	Keywords *value.Map
}

// Engines is written as a list of names and of mappings from names to settings, or as one such mapping.
type Engines []Engine

// UnmarshalValue reads the option.
func (e *Engines) UnmarshalValue(setting any) error {
	if !pyval.Truthy(setting) {
		return nil
	}
	for _, entry := range pyval.AsList(setting) {
		byName, configured := entry.(*value.Map)
		if !configured {
			byName = value.NewMap(pyval.Str(entry), nil)
		}
		for name, settings := range byName.All() {
			keywords, err := mapping(settings)
			if err != nil {
				return fmt.Errorf("the settings of %v %w", name, err)
			}
			engine := Engine{Module: pyval.Str(name), Keywords: keywords.Clone()}
			if err := value.Decode(keywords.At("engine_module"), &engine.Module); err != nil {
				return fmt.Errorf("the engine_module of %v: %w", name, err)
			}
			engine.Keywords.Delete("engine_module")
			*e = append(*e, engine)
		}
	}
	return nil
}

// HasReactor reports whether the master runs its reactor, which it does as an engine even without rules.
func (m *Master) HasReactor() bool {
	return pyval.Truthy(m.Reactor) || slices.ContainsFunc(m.Engines, func(engine Engine) bool { return engine.Module == "reactor" })
}
