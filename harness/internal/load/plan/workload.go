// Package plan describes the workload of a load step, and the thresholds on its figures.
package plan

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// The limits of a load step.
const (
	MaxRate    = 100_000 // starts of one operation in a second
	MaxScale   = 10_000
	MaxTimeout = time.Hour
)

// defaultAtOnce keeps a Python master busy without a queue that would time out.
const defaultAtOnce = 16

// The operations that a load step measures without being asked.
const (
	SignInOperation    = "sign-in"
	AuthOperation      = "auth"
	ReconnectOperation = "reconnect"
	PublishOperation   = "publish"
	// AllSuffix ends the name under which a job for several minions is timed to its last return.
	AllSuffix = "-all"
)

// What a virtual minion can start by itself.
const (
	MinionEvent     = "event"
	MinionMine      = "mine"
	MinionMineGet   = "mine-get"
	MinionPillar    = "pillar"
	MinionHighstate = "highstate"
)

// Workload is what a load step runs.
type Workload struct {
	scenario.Place
	SignIn     SignIn        `yaml:"sign-in" doc:"How the minions that a stage adds join."`
	Duration   time.Duration `yaml:"duration" doc:"That of each stage without one of its own."`
	Stages     []Stage       `yaml:"stages" doc:"The levels of load, in turn. By default one."`
	Operations []Operation   `yaml:"operations" doc:"The kinds of work."`
}

// SignIn paces the minions that a stage adds.
type SignIn struct {
	scenario.Place
	AtOnce          int           `yaml:"at-once" doc:"That many join at a time, which measures the rate that the master sustains. With neither of the next two, 16."`
	Rate            Rate          `yaml:"rate" doc:"They start at this rate, whatever the master does."`
	Over            time.Duration `yaml:"over" doc:"They start evenly over this time, whatever the master does."`
	Afresh          bool          `yaml:"afresh" doc:"The whole fleet disconnects before each stage."`
	AwaitReconnects bool          `yaml:"await-reconnects" doc:"Each stage first waits for the minions that have lost the master."`
	Patience        time.Duration `yaml:"patience" default:"2m" doc:"The stage gives up when nobody has got in for this long."`
}

// Stage is a level of load.
type Stage struct {
	scenario.Place
	Duration time.Duration `yaml:"duration" doc:"For how long operations start. The next stage waits for the last of them to end."`
	Minions  *Portion      `yaml:"minions" default:"100%" doc:"The size of the fleet, as a number or a percentage."`
	Scale    *float64      `yaml:"scale" default:"1" doc:"Multiplies every rate."`
	Ramp     bool          `yaml:"ramp" doc:"Fleet and rates move evenly from the stage before, or from nothing. Otherwise the fleet signs in first."`
}

// Operation is one kind of work.
type Operation struct {
	scenario.Place
	Name string `yaml:"name,required" doc:"What thresholds and reports call it."`

	Job    *Job    `yaml:"job,choice" doc:"Publishes a job."`
	Minion *string `yaml:"minion,choice" doc:"One minion, in turn, starts an event, mine, mine-get, pillar or highstate."`
	API    *string `yaml:"api,choice" doc:"With the value login, logs in to salt-api."`

	Rate          Rate          `yaml:"rate" doc:"Such as 20/s, 2/h or 1/10s, up to 100,000 a second. With no rate it starts once in each stage."`
	RatePerMinion Rate          `yaml:"rate-per-minion" doc:"A rate that grows with the fleet."`
	Timeout       time.Duration `yaml:"timeout" default:"1m" doc:"At most 1h."`
	MaxInFlight   int           `yaml:"max-in-flight" default:"1000" doc:"With that many under way, further starts are dropped."`
}

// Job is published to the fleet.
type Job struct {
	scenario.Place
	Function string          `yaml:"fun,required" doc:"The function."`
	Args     []scenario.Data `yaml:"arg" doc:"Its arguments."`
	Minions  int             `yaml:"minions" doc:"How many minions each job is for, taken in turn. By default all."`
	Client   string          `yaml:"client" oneof:"local local_async" doc:"Sends the job through this client of salt-api."`
	Async    bool            `yaml:"async" doc:"As salt --async. Otherwise a job without a client asks late minions whether they still run it, as salt does."`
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

// MarshalText implements encoding.TextMarshaler.
func (r Rate) MarshalText() ([]byte, error) {
	if r >= 1 {
		return fmt.Appendf(nil, "%s/s", strconv.FormatFloat(float64(r), 'f', -1, 64)), nil
	}
	return fmt.Appendf(nil, "1/%s", time.Duration(math.Round(float64(time.Second)/float64(r)))), nil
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
	if !ok || n > scenario.MaxMinions || !percent && strings.Contains(number, ".") {
		return fmt.Errorf("expected a whole number or a percentage of the fleet, such as 500 or 25%%, got %q", text)
	}
	*p = Portion{n, percent}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (p Portion) MarshalText() ([]byte, error) {
	text := strconv.FormatFloat(p.number, 'f', -1, 64)
	if p.percent {
		text += "%"
	}
	return []byte(text), nil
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

// Step is a step that runs a workload.
type Step struct {
	Name string
	*Workload
}

// Runner is a kind of step that runs a workload.
type Runner interface{ Runs() *Workload }

// StepsOf lists a scenario's steps that run a workload.
func StepsOf(s *scenario.Scenario) (steps []Step) {
	for _, step := range s.AllSteps() {
		if runner, ok := step.Action.(Runner); ok {
			steps = append(steps, Step{step.Name, runner.Runs()})
		}
	}
	return steps
}

// OperationsOf lists those of every workload of a scenario.
func OperationsOf(s *scenario.Scenario) (all []Operation) {
	for _, step := range StepsOf(s) {
		all = append(all, step.Operations...)
	}
	return all
}

// JobClients lists the client of each job of a scenario's workloads; "" is the best at hand.
func JobClients(s *scenario.Scenario) (clients []string) {
	for _, op := range OperationsOf(s) {
		if op.Job != nil {
			clients = append(clients, op.Job.Client)
		}
	}
	return clients
}

// Measured names what the step times, in the order in which reports list it.
func (l *Workload) Measured() []string {
	names := []string{SignInOperation, AuthOperation, ReconnectOperation, PublishOperation}
	for _, op := range l.Operations {
		if names = append(names, op.Name); op.Job != nil && op.Job.Minions != 1 {
			names = append(names, op.Name+AllSuffix)
		}
	}
	return names
}

// Complete implements scenario.Completer.
func (l *Workload) Complete(*scenario.Scenario) {
	if l.SignIn.Rate == 0 && l.SignIn.Over == 0 {
		l.SignIn.AtOnce = cmp.Or(l.SignIn.AtOnce, defaultAtOnce)
	}
	if len(l.Stages) == 0 {
		l.Stages = []Stage{{Place: l.Place, Minions: &Portion{100, true}, Scale: new(1.0)}}
	}
	for i := range l.Stages {
		l.Stages[i].Duration = cmp.Or(l.Stages[i].Duration, l.Duration)
	}
}
