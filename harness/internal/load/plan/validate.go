package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"sync"
	"unicode/utf8"
)

// An operation's name is the start of its thresholds.
const longestName = 40

var operationName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL][\pL\pN_-]*$`) })

type validator struct{ *scenario.Validator }

// Validate finds the problems of a step's workload.
func (l *Workload) Validate(all *scenario.Validator, step *scenario.Step) {
	v := validator{all}
	if len(v.NodesWith(scenario.Fleet)) != 1 || v.fleetSize() < 1 {
		v.Problem(step.Line, "a load step needs exactly one fleet, with at least one virtual minion")
	}
	runsEarlier := func(other *scenario.Step) bool {
		_, isLoad := other.Action.(Runner)
		return isLoad && slices.Contains(v.Earlier, other.Name)
	}
	if slices.ContainsFunc(v.Beside(step), runsEarlier) {
		v.Problem(step.Line, "two load steps cannot run at once; list their operations in one")
	}
	v.signIn(l.SignIn)
	for _, stage := range l.Stages {
		v.stage(stage, l)
	}
	taken := append(new(Workload).Measured(), ReturnsSubject, OperationsSubject)
	for _, op := range l.Operations {
		_, isNode := v.Nodes[op.Name]
		switch {
		case op.Name == "":
		case !operationName().MatchString(op.Name) || utf8.RuneCountInString(op.Name) > longestName:
			v.Problem(op.Line, "operation name %q must be a letter, then up to 39 letters, digits, dashes and underscores", op.Name)
		case slices.Contains(taken, op.Name), isNode, strings.HasSuffix(op.Name, AllSuffix):
			v.Problem(op.Line, "the name %q is taken by another operation, a node or a figure of saltsim's own", op.Name)
		}
		taken = append(taken, op.Name)
		v.operation(op, l.Stages)
	}
}

// fleetSize, unlike VirtualMinions, copes with a fleet that lacks its size.
func (v validator) fleetSize() int {
	for _, node := range v.NodesWith(scenario.Fleet) {
		if node.Virtual != nil {
			return *node.Virtual
		}
	}
	return 0
}

func (v validator) signIn(s SignIn) {
	if s.AtOnce != 0 {
		v.Within(s.Line, "at-once", s.AtOnce, 1, scenario.MaxMinions)
	}
	if s.Rate != 0 && s.Over != 0 || s.AtOnce != 0 && (s.Rate != 0 || s.Over != 0) {
		v.Problem(s.Line, "sign-in: give only one of at-once, rate and over")
	}
}

func (v validator) stage(stage Stage, l *Workload) {
	if stage.Duration == 0 && (stage.Ramp || len(l.Operations) > 0) {
		v.Problem(stage.Line, "load: a duration is missing")
	}
	if n, size := stage.Minions.Of(v.fleetSize()), v.fleetSize(); n > size && size > 0 {
		v.Problem(stage.Line, "minions: the stage asks for %d, and the fleet has %d", n, size)
	}
	if !(*stage.Scale >= 0 && *stage.Scale <= MaxScale) {
		v.Problem(stage.Line, "scale: %v is not between 0 and %d", *stage.Scale, MaxScale)
	}
}

func (v validator) operation(op Operation, stages []Stage) {
	if op.Rate != 0 && op.RatePerMinion != 0 {
		v.Problem(op.Line, "operation %s: rate and rate-per-minion cannot be given together", op.Name)
	}
	for _, stage := range stages {
		if rate := op.PerSecond(stage.Minions.Of(v.fleetSize()), *stage.Scale); rate > MaxRate {
			v.Problem(op.Line, "operation %s would start %.0f times a second, and the limit is %d", op.Name, rate, MaxRate)
			break
		}
	}
	if op.Timeout > MaxTimeout {
		v.Problem(op.Line, "timeout: %s is more than the limit of %s", op.Timeout, MaxTimeout)
	}
	v.Within(op.Line, "max-in-flight", op.MaxInFlight, 1, 100_000)
	switch {
	case op.Minion != nil:
		v.choice(op.Line, "minion operation", *op.Minion, MinionEvent, MinionMine, MinionMineGet, MinionPillar, MinionHighstate)
	case op.API != nil:
		v.choice(op.Line, "api operation", *op.API, "login")
	case op.Job != nil:
		v.Within(op.Job.Line, "minions", op.Job.Minions, 0, scenario.MaxMinions)
	}
	if op.NeedsAPI() && len(v.NodesWith(scenario.API)) == 0 {
		v.Problem(op.Line, "operation %s needs an api node", op.Name)
	}
}

// choice is oneOf for a value that may not be empty.
func (v validator) choice(line int, kind, name string, known ...string) {
	v.OneOf(line, kind, name, known)
	if name == "" {
		v.Problem(line, "expected a %s: one of %s", kind, strings.Join(known, ", "))
	}
}

// NeedsAPI reports whether only salt-api can run the operation.
func (o *Operation) NeedsAPI() bool { return o.API != nil || o.Job != nil && o.Job.Client != "" }
