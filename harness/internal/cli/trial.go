package cli

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// trial is one way to run a scenario.
type trial struct {
	entry      catalog.Entry
	defect     string
	params     map[string]string
	transports []string
	// variant tells apart the trials of one scenario, and is "" if there is only one.
	variant string
	// target is an index into the targets. Attempts count from 1.
	target, attempt int
}

// newTrial lays the command line's settings over the defect's, and a control's over both.
func (o *options) newTrial(entry catalog.Entry, defect string, control scenario.Control) trial {
	t := trial{entry: entry, defect: defect, params: map[string]string{}, transports: entry.Transports}
	if o.minions > 0 && slices.Contains(entry.Tags, coreTag) {
		t.params[minionsParam] = strconv.Itoa(o.minions)
	}
	for _, known := range entry.Defects {
		if known.Name == defect {
			t.set(known.Set)
		}
	}
	maps.Copy(t.params, o.settings())
	t.set(control.Set)
	maps.DeleteFunc(t.params, func(key, _ string) bool { return !t.takes(key) })
	if transport := cmp.Or(control.Transport, o.transport); transport != "" {
		t.transports = []string{transport}
	}
	return t
}

func (t trial) takes(param string) bool {
	_, has := t.entry.Params[param]
	return has
}

func (t trial) title() string { return strings.TrimSpace(t.entry.Name + " " + t.variant) }

func (t trial) set(settings map[string]scenario.Word) {
	for key, word := range settings {
		t.params[key] = string(word)
	}
}
