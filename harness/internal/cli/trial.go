package cli

import (
	"cmp"
	"maps"

	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// trial is one way to run a scenario.
type trial struct {
	entry      scenario.Entry
	defect     string
	params     map[string]string
	transports []string
	// variant tells apart the trials of one scenario, and is "" if there is only one.
	variant string
}

// newTrial lays the command line's settings over the defect's, and a control's over both.
func (o *options) newTrial(entry scenario.Entry, defect string, control scenario.Control) trial {
	t := trial{entry: entry, defect: defect, params: map[string]string{}, transports: entry.Transports}
	for _, known := range entry.Defects {
		if known.Name == defect {
			t.set(known.Set)
		}
	}
	maps.Copy(t.params, o.settings())
	t.set(control.Set)
	maps.DeleteFunc(t.params, func(key, _ string) bool {
		_, has := entry.Params[key]
		return !has
	})
	if transport := cmp.Or(control.Transport, o.transport); transport != "" {
		t.transports = []string{transport}
	}
	return t
}

func (t trial) set(settings map[string]scenario.Word) {
	for key, word := range settings {
		t.params[key] = string(word)
	}
}
