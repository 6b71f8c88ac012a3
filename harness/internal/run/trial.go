package run

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/folder"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/step"
)

// Trial is one way to run a scenario.
type Trial struct {
	entry      catalog.Entry
	defect     string
	params     map[string]string
	transports []string
	// variant tells apart the trials of one scenario, and is "" if there is only one.
	variant string
	// label has the values of the parameters that are varied.
	label  string
	varied []string
	// target is an index into the targets. Attempts count from 1.
	target, attempt int
	// spans is set if the scenario goes from the first target to that one.
	spans bool
	// named has the scenario's words for the Salts that it gives to single daemons.
	named []string
	// load and deployment are those of a load test.
	load       step.LoadOptions
	deployment *site.Deployment
}

// SingleTrial plays a scenario on one transport only.
func (o *Options) SingleTrial(entry catalog.Entry, defect string) Trial {
	t := o.newTrial(entry, defect, scenario.Control{})
	t.transports = t.transports[:1]
	return t
}

// newTrial lays the command line's settings over the defect's, and a control's over both.
func (o *Options) newTrial(entry catalog.Entry, defect string, control scenario.Control) Trial {
	t := Trial{entry: entry, defect: defect, params: map[string]string{}, transports: entry.Transports}
	if o.Minions > 0 && slices.Contains(entry.Tags, CoreTag) {
		t.params[MinionsParam] = strconv.Itoa(o.Minions)
	}
	for _, known := range entry.Defects {
		if known.Name == defect {
			t.set(known.Set)
		}
	}
	maps.Copy(t.params, o.Settings())
	t.set(control.Set)
	maps.DeleteFunc(t.params, func(key, _ string) bool { return !t.takes(key) })
	var sites string
	if o.own != nil && entry.AnyTransport {
		sites = o.own.Transport
	}
	if transport := cmp.Or(control.Transport, o.Transport, sites); transport != "" {
		t.transports = []string{transport}
	}
	if t.spans = entry.SpansTargets(); len(entry.NamedTargets()) > 0 {
		// A parameter may give the target. NewRunner reports a scenario that its settings spoil.
		if s, err := t.Scenario(); err == nil {
			t.spans, t.named = s.SpansTargets(), s.NamedTargets()
		}
	}
	return t
}

func (t Trial) takes(param string) bool {
	_, has := t.entry.Params[param]
	return has
}

func (t Trial) title() string { return strings.TrimSpace(t.entry.Name + " " + t.variant) }

func (t Trial) set(settings map[string]scenario.Word) {
	for key, word := range settings {
		t.params[key] = string(word)
	}
}

// Scenario is what the trial plays, with its parameters filled in.
func (t Trial) Scenario() (*scenario.Scenario, error) { return t.entry.Source.Load(t.params) }

// Transport is the first that the trial is played on.
func (t Trial) Transport() string { return t.transports[0] }

func (t Trial) folder(transport string) string {
	return folder.Play(t.entry.Name, t.variant, transport)
}
