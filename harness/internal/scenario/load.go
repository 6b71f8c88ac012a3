package scenario

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The limits of a load step.
const (
	MaxRate    = 100_000 // starts of one operation in a second
	MaxScale   = 10_000
	MaxTimeout = time.Hour
)

// The defaults of a load step.
const (
	// defaultAtOnce keeps a Python master busy without a queue that would time out.
	defaultAtOnce         = 16
	defaultSignInPatience = 2 * time.Minute
	defaultTimeout        = time.Minute
	defaultInFlight       = 1000
)

// The operations that a load step measures without being asked.
const (
	SignInOperation    = "sign-in"
	AuthOperation      = "auth"
	ReconnectOperation = "reconnect"
	PublishOperation   = "publish"
	// AllSuffix ends the name under which a job for several minions is timed to its last return.
	AllSuffix = "-all"
)

// The checks that a plan gets in place of those about the idle site, and the one of a search for capacity.
const (
	FleetSignedIn   = "fleet-signed-in"
	OperationsRan   = "operations-ran"
	GeneratorKeptUp = "generator-kept-up"
	Capacity        = "capacity"
)

// What a virtual minion can start by itself.
const (
	MinionEvent     = "event"
	MinionMine      = "mine"
	MinionMineGet   = "mine-get"
	MinionPillar    = "pillar"
	MinionHighstate = "highstate"
)

// Load is a step that runs a workload. The fleet of a scenario with such a step signs in during the first of them.
type Load struct {
	Place
	SignIn SignIn `yaml:"sign-in"`
	// Duration is that of each stage without one of its own.
	Duration   time.Duration `yaml:"duration"`
	Stages     []Stage       `yaml:"stages"`
	Operations []Operation   `yaml:"operations"`
}

// SignIn paces the minions that a stage adds: AtOnce at a time, at a Rate, or spread Over a time.
type SignIn struct {
	Place
	AtOnce int           `yaml:"at-once"`
	Rate   Rate          `yaml:"rate"`
	Over   time.Duration `yaml:"over"`
	// Afresh disconnects the whole fleet before each stage.
	Afresh bool `yaml:"afresh"`
	// AwaitReconnects holds each stage back until the minions that lost the master have found it again.
	AwaitReconnects bool `yaml:"await-reconnects"`
	// Patience is how long the stage waits while no further minion gets in.
	Patience time.Duration `yaml:"patience"`
}

// Stage is a level of load.
type Stage struct {
	Place
	Duration time.Duration `yaml:"duration"`
	// Minions defaults to the whole fleet, and Scale, which multiplies every rate, to 1.
	Minions *Portion `yaml:"minions"`
	Scale   *float64 `yaml:"scale"`
	// Ramp moves evenly from the level before to this one, where a stage otherwise starts at its level.
	Ramp bool `yaml:"ramp"`
}

// Operation is one kind of work. Without a rate it starts once in each stage.
type Operation struct {
	Place
	Name          string        `yaml:"name,required"`
	Rate          Rate          `yaml:"rate"`
	RatePerMinion Rate          `yaml:"rate-per-minion"`
	Timeout       time.Duration `yaml:"timeout"`
	// MaxInFlight is how many may be under way before further starts are dropped.
	MaxInFlight int `yaml:"max-in-flight"`

	Job    *Job    `yaml:"job,choice"`
	Minion *string `yaml:"minion,choice"`
	API    *string `yaml:"api,choice"`
}

// Job is published to the fleet.
type Job struct {
	Place
	Function string `yaml:"fun,required"`
	Args     []Data `yaml:"arg"`
	// Minions is how many each job is for, taken in turn. Zero is all of them.
	Minions int `yaml:"minions"`
	// Client, if given, sends the job through that client of salt-api.
	Client string `yaml:"client"`
}

// Rate is in starts a second, and is written 20/s, 2/h or 1/10s.
type Rate float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rate) UnmarshalText(text []byte) error {
	number, unit, _ := strings.Cut(strings.ReplaceAll(string(text), " ", ""), "/")
	if slices.Contains([]string{"s", "m", "h"}, unit) {
		unit = "1" + unit
	}
	n, isNumber := amount(number)
	per, err := time.ParseDuration(unit)
	if !isNumber || n == 0 || err != nil || per <= 0 {
		return fmt.Errorf("expected a rate above zero, such as 20/s, 2/h or 1/10s, got %q", text)
	}
	*r = Rate(n / per.Seconds())
	return nil
}

var plainNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)

func amount(text string) (n float64, ok bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && plainNumber.MatchString(text)
}

// Portion is a number of minions, or a percentage of the fleet.
type Portion struct {
	number  float64
	percent bool
}

// Minions is the portion of exactly n.
func Minions(n int) *Portion { return &Portion{number: float64(n)} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Portion) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	n, ok := amount(strings.TrimSpace(number))
	if !ok || n > MaxMinions || !percent && strings.Contains(number, ".") {
		return fmt.Errorf("expected a whole number or a percentage of the fleet, such as 500 or 25%%, got %q", text)
	}
	*p = Portion{n, percent}
	return nil
}

// Of rounds up, so that a small fleet's share is never nobody.
func (p Portion) Of(fleet int) int {
	if p.percent {
		return int(math.Ceil(p.number * float64(fleet) / 100))
	}
	return int(p.number)
}

// PerSecond is the operation's rate at a level of load.
func (o *Operation) PerSecond(minions int, scale float64) float64 {
	return scale * (float64(o.Rate) + float64(o.RatePerMinion)*float64(minions))
}

// LoadSteps returns the steps that run a workload.
func (s *Scenario) LoadSteps() []*Step { return loadSteps(s.AllSteps()) }

func loadSteps(steps []*Step) []*Step {
	return slices.DeleteFunc(steps, func(step *Step) bool { return step.Load == nil })
}

// LoadOperations returns those of every load step.
func (s *Scenario) LoadOperations() []Operation {
	var all []Operation
	for _, step := range s.LoadSteps() {
		all = append(all, step.Load.Operations...)
	}
	return all
}

// Measured names what the step times, in the order in which reports list it.
func (l *Load) Measured() []string {
	names := []string{SignInOperation, AuthOperation, ReconnectOperation, PublishOperation}
	for _, op := range l.Operations {
		if names = append(names, op.Name); op.Job != nil && op.Job.Minions != 1 {
			names = append(names, op.Name+AllSuffix)
		}
	}
	return names
}

func (l *Load) applyDefaults() {
	if l.SignIn.Rate == 0 && l.SignIn.Over == 0 {
		l.SignIn.AtOnce = cmp.Or(l.SignIn.AtOnce, defaultAtOnce)
	}
	l.SignIn.Patience = cmp.Or(l.SignIn.Patience, defaultSignInPatience)
	if len(l.Stages) == 0 {
		l.Stages = []Stage{{Place: l.Place}}
	}
	for i := range l.Stages {
		stage := &l.Stages[i]
		stage.Duration = cmp.Or(stage.Duration, l.Duration)
		stage.Minions = cmp.Or(stage.Minions, &Portion{100, true})
		stage.Scale = cmp.Or(stage.Scale, new(1.0))
	}
	for i := range l.Operations {
		op := &l.Operations[i]
		op.Timeout, op.MaxInFlight = cmp.Or(op.Timeout, defaultTimeout), cmp.Or(op.MaxInFlight, defaultInFlight)
	}
}
