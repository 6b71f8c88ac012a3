package beacons

import (
	"errors"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/value"
)

// common holds the options that every beacon has.
type common struct {
	Module                string        `salt:"beacon_module"`
	Enabled               bool          `salt:"enabled"`
	Interval              time.Duration `salt:"interval"`
	RunOnce               bool          `salt:"run_once"`
	DisableDuringStateRun bool          `salt:"disable_during_state_run"`
}

func isCommon(option any) bool {
	switch option {
	case "beacon_module", "enabled", "interval", "run_once", "disable_during_state_run":
		return true
	}
	return strings.HasPrefix(pyval.Str(option), "_")
}

// A definition is one beacon's configuration: a list of small maps or, as before Salt 2017.7, one map.
type definition struct {
	common
	name    string
	written any
	own     *value.Map // the options that are not common, merged
}

func parseDefinition(name string, written any) (definition, error) {
	d := definition{common: common{Module: name, Enabled: true}, name: name, written: written, own: value.NewMap()}
	items, isList := written.([]any)
	if !isList && written != nil {
		items = []any{written}
	}
	shared := value.NewMap()
	for _, item := range items {
		options, ok := item.(*value.Map)
		if !ok {
			return d, errors.New("its configuration must be a list of dictionaries")
		}
		for option, setting := range options.All() {
			if isCommon(option) {
				shared.Set(option, setting)
			} else {
				d.own.Set(option, setting)
			}
		}
	}
	return d, config.Decode(shared, &d.common)
}

// section returns the options under a heading such as "files". The map form had no headings.
func (d definition) section(heading string) *value.Map {
	if inner, ok := d.own.At(heading).(*value.Map); ok {
		return inner
	}
	return d.own
}

// forExtension returns the configuration in the form in which it was written, as Salt passes it.
func (d definition) forExtension() any {
	trim := func(options *value.Map) *value.Map {
		options = options.Clone()
		options.Delete("interval")
		options.Delete("disable_during_state_run")
		return options
	}
	if options, ok := d.written.(*value.Map); ok {
		return trim(options)
	}
	var items []any
	written, _ := d.written.([]any)
	for _, item := range written {
		if options := trim(item.(*value.Map)); options.Len() > 0 {
			items = append(items, options)
		}
	}
	return append(items, value.NewMap("_beacon_name", d.name))
}

// WithEnabled returns a beacon's configuration with its enabled option set.
func WithEnabled(written any, enabled bool) any {
	if options, ok := written.(*value.Map); ok {
		options = options.Clone()
		options.Set("enabled", enabled)
		return options
	}
	items, _ := value.Clone(written).([]any)
	for _, item := range items {
		if options, ok := item.(*value.Map); ok && options.Has("enabled") {
			options.Set("enabled", enabled)
			return items
		}
	}
	return append(items, value.NewMap("enabled", enabled))
}
