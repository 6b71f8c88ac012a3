package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/value"
)

// shortestInterval keeps a tiny interval from becoming a busy loop.
const shortestInterval = 100 * time.Millisecond

// Job is what a schedule entry asks to be run.
type Job struct {
	Name     string // of the entry
	Function string `salt:"function"`
	Args     function.Args

	Returners    []string   `salt:"returner"`
	ReturnConfig any        `salt:"return_config"`
	ReturnKwargs any        `salt:"return_kwargs"`
	Metadata     *value.Map `salt:"metadata"`
	// ReturnJob says whether the master hears of the result, and NoCache that it should not store it.
	ReturnJob, NoCache bool
}

// settings are the plain options of an entry.
type settings struct {
	Seconds    float64    `salt:"seconds"`
	Minutes    float64    `salt:"minutes"`
	Hours      float64    `salt:"hours"`
	Days       float64    `salt:"days"`
	Cron       string     `salt:"cron"`
	OnceFormat string     `salt:"once_fmt"`
	Kwargs     *value.Map `salt:"kwargs"`
	Enabled    bool       `salt:"enabled"`
	RunOnStart *bool      `salt:"run_on_start"`
	MaxRunning int        `salt:"maxrunning"`
	JIDInclude bool       `salt:"jid_include"`
}

// An entry is one parsed item of a schedule.
type entry struct {
	settings
	job        Job
	definition *value.Map

	hasInterval          bool
	following            func(time.Time) time.Time // the first due time after its argument; zero for never
	leastSplay, maxSplay time.Duration
	gates                []gate
}

// A gate lets a run that is due go ahead, or names the reason why not.
type gate struct {
	reason string
	open   func(time.Time) bool
}

// Validate reports what is wrong with the definition of one entry.
func Validate(definition, whens *value.Map) error {
	_, err := parseEntry("", definition, whens)
	return err
}

func parseEntry(name string, definition, whens *value.Map) (*entry, error) {
	e := &entry{definition: definition, job: Job{Name: name}}
	e.settings = settings{Enabled: true, MaxRunning: 1, JIDInclude: true, OnceFormat: "%Y-%m-%dT%H:%M:%S"}
	if err := errors.Join(config.Decode(definition, &e.settings), config.Decode(definition, &e.job)); err != nil {
		return nil, err
	}
	return e, errors.Join(e.parseJob(), e.parseTiming(whens), e.parseSplay(), e.parseGates())
}

func (e *entry) parseJob() error {
	for _, synonym := range []string{"func", "fun"} {
		name, _ := e.definition.At(synonym).(string)
		e.job.Function = cmp.Or(e.job.Function, name)
	}
	if e.job.Function == "" {
		return errors.New("it names no function")
	}
	returnJob, given := e.definition.Get("return_job")
	e.job.ReturnJob, e.job.NoCache = !given || pyval.Truthy(returnJob), returnJob == "nocache"
	e.job.Args.Keywords = e.Kwargs
	return function.Convert(e.definition.At("args"), &e.job.Args.Positional)
}

func (e *entry) parseTiming(whens *value.Map) (err error) {
	var chosen []string
	for _, option := range []string{"when", "cron", "once"} {
		if e.definition.At(option) != nil {
			chosen = append(chosen, option)
		}
	}
	seconds := e.Seconds + 60*e.Minutes + 3600*e.Hours + 86400*e.Days
	if seconds > 0 {
		chosen = append(chosen, "an interval")
	}
	switch {
	case len(chosen) > 1:
		return fmt.Errorf("Unable to use %s together", strings.Join(chosen, " and "))
	case len(chosen) == 0:
		// Such an entry can still be run by hand or at start.
		e.following = func(time.Time) time.Time { return time.Time{} }
	case seconds > 0:
		e.hasInterval = true
		interval := max(time.Duration(min(seconds, 9e9)*float64(time.Second)), shortestInterval)
		e.following = func(t time.Time) time.Time { return t.Add(interval) }
	case chosen[0] == "cron":
		e.following, err = parseCron(e.Cron)
	case chosen[0] == "once":
		var once moment
		once, err = parseFormatted(pyval.Str(e.definition.At("once")), e.OnceFormat)
		e.following = once.after
	default:
		e.following, err = parseWhen(e.definition.At("when"), whens)
	}
	return err
}

func parseCron(line string) (func(time.Time) time.Time, error) {
	// Salt's cron lines have an optional sixth field for seconds, and allow 7 for Sunday.
	fields := strings.Fields(line)
	if len(fields) >= 5 {
		days := strings.Split(fields[4], ",")
		for i, day := range days {
			if day == "7" {
				days[i] = "0"
			} else if from, ok := strings.CutSuffix(day, "-7"); ok {
				days[i] = from + "-6,0"
			}
		}
		fields[4] = strings.Join(days, ",")
	}
	if len(fields) == 6 {
		fields = append([]string{fields[5]}, fields[:5]...)
	}
	parser := cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	if len(fields) == 1 && !strings.HasPrefix(line, "@") {
		return nil, fmt.Errorf("Invalid cron string %q", line)
	}
	parsed, err := parser.Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("Invalid cron string %q: %w", line, err)
	}
	return parsed.Next, nil
}

func parseWhen(when any, whens *value.Map) (func(time.Time) time.Time, error) {
	var items []any
	if err := function.Convert(when, &items); err != nil {
		return nil, err
	}
	moments := make([]moment, len(items))
	for i, item := range items {
		if name, ok := item.(string); ok && whens.Has(name) {
			item = whens.At(name)
		}
		var err error
		if moments[i], err = parseMoment(item); err != nil {
			return nil, err
		}
	}
	return func(t time.Time) (first time.Time) {
		for _, m := range moments {
			if next := m.after(t); !next.IsZero() && (first.IsZero() || next.Before(first)) {
				first = next
			}
		}
		return first
	}, nil
}

func (e *entry) parseSplay() error {
	var err error
	if bounds, ok := e.definition.At("splay").(*value.Map); ok {
		err = errors.Join(function.Convert(bounds.At("start"), &e.leastSplay), function.Convert(bounds.At("end"), &e.maxSplay))
	} else {
		err = function.Convert(e.definition.At("splay"), &e.maxSplay)
	}
	if err != nil || e.leastSplay < 0 || e.maxSplay < e.leastSplay {
		return errors.New("Invalid splay: give a number of seconds, or a start and a larger end")
	}
	return nil
}

func (e *entry) splay() time.Duration { return e.leastSplay + rand.N(e.maxSplay-e.leastSplay+1) }

func (e *entry) parseGates() error {
	var problems []error
	read := func(v any) moment {
		m, err := parseMoment(v)
		problems = append(problems, err)
		return m
	}
	readWindow := func(option string) (window, bool) {
		bounds, ok := e.definition.At(option).(*value.Map)
		if !ok {
			if pyval.Truthy(e.definition.At(option)) {
				problems = append(problems, fmt.Errorf("%s must be a dictionary with a start and an end", option))
			}
			return window{}, false
		}
		return window{read(bounds.At("start")), read(bounds.At("end")), pyval.Truthy(bounds.At("invert"))}, true
	}

	if allowed, ok := readWindow("range"); ok {
		e.gates = append(e.gates, gate{"not_in_range", allowed.contains})
	}
	if skipped, ok := readWindow("skip_during_range"); ok {
		e.gates = append(e.gates, gate{"in_skip_range", func(t time.Time) bool { return !skipped.contains(t) }})
	}
	if v := e.definition.At("after"); v != nil {
		after := read(v)
		e.gates = append(e.gates, gate{"after_not_passed", func(t time.Time) bool { return t.After(after.on(t)) }})
	}
	if v := e.definition.At("until"); v != nil {
		until := read(v)
		e.gates = append(e.gates, gate{"until_passed", func(t time.Time) bool { return t.Before(until.on(t)) }})
	}
	for _, option := range []string{"run_explicit", "skip_explicit", "run_after_skip_range", "skip_function"} {
		if pyval.Truthy(e.definition.At(option)) {
			problems = append(problems, fmt.Errorf("the option %s is not available in saltgo", option))
		}
	}
	return errors.Join(problems...)
}
