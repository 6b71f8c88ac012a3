package scenario

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An operation's name is the start of its thresholds.
var operationName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL][\pL\pN_-]{0,39}$`) })

func (v validator) load(step *Step) {
	l := step.Load
	if len(v.NodesWith(Fleet)) != 1 || v.fleetSize() < 1 {
		v.problems.add(step.Line, "a load step needs exactly one fleet, with at least one virtual minion")
	}
	if v.besideAnotherLoad(step) {
		v.problems.add(step.Line, "two load steps cannot run at once; list their operations in one")
	}
	v.signIn(l.SignIn)
	for _, stage := range l.Stages {
		v.stage(stage, l)
	}
	taken := append(new(Load).Measured(), ReturnsSubject, OperationsSubject)
	for _, op := range l.Operations {
		_, isNode := v.Nodes[op.Name]
		switch {
		case op.Name == "":
		case !operationName().MatchString(op.Name):
			v.problems.add(op.Line, "operation name %q must be a letter, then up to 39 letters, digits, dashes and underscores", op.Name)
		case slices.Contains(taken, op.Name), isNode, strings.HasSuffix(op.Name, AllSuffix):
			v.problems.add(op.Line, "the name %q is taken by another operation, a node or a figure of saltsim's own", op.Name)
		}
		taken = append(taken, op.Name)
		v.operation(op, l.Stages)
	}
}

// fleetSize, unlike VirtualMinions, copes with a fleet that lacks its size.
func (v validator) fleetSize() int {
	for _, node := range v.NodesWith(Fleet) {
		if node.Virtual != nil {
			return *node.Virtual
		}
	}
	return 0
}

// besideAnotherLoad reports whether an earlier branch of some `parallel` around the step has a load step too.
func (v validator) besideAnotherLoad(step *Step) bool {
	for _, outer := range v.AllSteps() {
		if outer.Parallel == nil {
			continue
		}
		earlier := false
		for i := range *outer.Parallel {
			loads := loadSteps((*outer.Parallel)[i].Flatten())
			if earlier && slices.Contains(loads, step) {
				return true
			}
			earlier = earlier || len(loads) > 0
		}
	}
	return false
}

func (v validator) signIn(s SignIn) {
	if s.AtOnce != 0 {
		v.within(s.Line, "at-once", s.AtOnce, 1, MaxMinions)
	}
	if s.Rate != 0 && s.Over != 0 || s.AtOnce != 0 && (s.Rate != 0 || s.Over != 0) {
		v.problems.add(s.Line, "sign-in: give only one of at-once, rate and over")
	}
}

func (v validator) stage(stage Stage, l *Load) {
	if stage.Duration == 0 && (stage.Ramp || len(l.Operations) > 0) {
		v.problems.add(stage.Line, "load: a duration is missing")
	}
	if n, size := stage.Minions.Of(v.fleetSize()), v.fleetSize(); n > size && size > 0 {
		v.problems.add(stage.Line, "minions: the stage asks for %d, and the fleet has %d", n, size)
	}
	if !(*stage.Scale >= 0 && *stage.Scale <= MaxScale) {
		v.problems.add(stage.Line, "scale: %v is not between 0 and %d", *stage.Scale, MaxScale)
	}
}

func (v validator) operation(op Operation, stages []Stage) {
	if op.Rate != 0 && op.RatePerMinion != 0 {
		v.problems.add(op.Line, "operation %s: rate and rate-per-minion cannot be given together", op.Name)
	}
	for _, stage := range stages {
		if rate := op.PerSecond(stage.Minions.Of(v.fleetSize()), *stage.Scale); rate > MaxRate {
			v.problems.add(op.Line, "operation %s would start %.0f times a second, and the limit is %d", op.Name, rate, MaxRate)
			break
		}
	}
	if op.Timeout > MaxTimeout {
		v.problems.add(op.Line, "timeout: %s is more than the limit of %s", op.Timeout, MaxTimeout)
	}
	v.within(op.Line, "max-in-flight", op.MaxInFlight, 1, 100_000)
	switch {
	case op.Minion != nil:
		v.choice(op.Line, "minion operation", *op.Minion, MinionEvent, MinionMine, MinionMineGet, MinionPillar, MinionHighstate)
	case op.API != nil:
		v.choice(op.Line, "api operation", *op.API, "login")
	case op.Job != nil:
		v.oneOf(op.Job.Line, "client", op.Job.Client, []string{"local", "local_async"})
		v.within(op.Job.Line, "minions", op.Job.Minions, 0, MaxMinions)
	}
	if op.NeedsAPI() && len(v.NodesWith(API)) == 0 {
		v.problems.add(op.Line, "operation %s needs an api node", op.Name)
	}
}

// choice is oneOf for a value that may not be empty.
func (v validator) choice(line int, kind, name string, known ...string) {
	if v.oneOf(line, kind, name, known); name == "" {
		v.problems.add(line, "expected a %s: one of %s", kind, strings.Join(known, ", "))
	}
}

// NeedsAPI reports whether only salt-api can run the operation.
func (o *Operation) NeedsAPI() bool { return o.API != nil || o.Job != nil && o.Job.Client != "" }

func (v validator) threshold(check Check) {
	if check.Threshold.Text == "" {
		return
	}
	if err := check.Threshold.Fits(v.Scenario); err != nil {
		v.problems.add(check.Line, "threshold %s: %v", check.Threshold.Text, err)
	}
}
