package run

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// MinionsParam is the parameter that --minions sets.
const MinionsParam = "minions"

// CoreTag marks the scenarios that must run, and whose fleet a command may size.
const CoreTag = "core"

// HistoryTag marks the scenarios that have been seen to fail on a real Salt, and UnprovenTag those that have not.
const (
	HistoryTag  = "history"
	UnprovenTag = "unproven"
)

// Options say how a command runs its scenarios. Most are the flags of the same names.
type Options struct {
	Targets            []string
	MinionTarget       string
	Runtime, Transport string
	Defect, Out        string
	States, Pillar     []string
	Site, Grains       string
	Minions            int
	Jobs, Repeat       int
	FailFast           bool
	Unconfined         bool
	Seed               uint64
	Set                []string
	// MinionsGiven tells --minions from a command's own default.
	MinionsGiven bool
	// Attached is set when the master is one that is running already.
	Attached bool
	// Suite is what was selected, if only a shard of it runs.
	Suite []catalog.Entry
	// Command is the command line, which the results repeat.
	Command string
	// own is the site, once it has been read.
	own *own.Site
}

// OnlyGo reports whether nothing but saltgo runs, so that a defect can be seeded.
func (o *Options) OnlyGo() bool {
	return slices.Equal(o.Targets, []string{"go"}) && cmp.Or(o.MinionTarget, "go") == "go"
}

// Settings are the parameters that the command line sets.
func (o *Options) Settings() map[string]string {
	settings := map[string]string{}
	if o.MinionsGiven {
		settings[MinionsParam] = strconv.Itoa(o.Minions)
	}
	for _, setting := range o.Set {
		key, text, _ := strings.Cut(setting, "=")
		settings[key] = text
	}
	return settings
}

// CheckSettings refuses a setting that no selected scenario would take, since it would silently do nothing.
func (o *Options) CheckSettings(entries []catalog.Entry) error {
	var known []string
	for _, entry := range slices.Concat(entries, o.Suite) {
		known = slices.AppendSeq(known, maps.Keys(entry.Params))
	}
	var problems []error
	if o.MinionsGiven && !slices.Contains(known, MinionsParam) {
		problems = append(problems, errors.New("--minions sets the parameter minions, which the scenario lacks; "+
			"give it `params: {minions: N}` and `virtual: $minions`"))
	}
	for _, setting := range o.Set {
		if key, _, _ := strings.Cut(setting, "="); !slices.Contains(known, key) {
			problems = append(problems, suggest.Unknown("parameter", key, known))
		}
	}
	return errors.Join(problems...)
}
