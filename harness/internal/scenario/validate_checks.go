package scenario

import (
	"regexp"
	"slices"
)

func (v validator) check(check Check, steps []string) {
	if check.Threshold != nil {
		v.threshold(check)
		return
	}
	v.oneOf(check.Line, "step", check.Step(), steps)
	switch c := check; {
	case c.SameResult != nil:
		v.oneOf(c.Line, "step", c.SameResult.As, steps)
	case c.NoFDLeak != nil:
		v.eachOf(c.Line, "daemon", []string{c.NoFDLeak.Node}, DaemonRoles...)
	case c.NoSpin != nil:
		v.eachOf(c.Line, "daemon", []string{c.NoSpin.Node}, DaemonRoles...)
	case c.NoGrowth != nil:
		v.measure(c.Line, c.NoGrowth.Node, c.NoGrowth.Of)
	case c.NoResidue != nil:
		v.measure(c.Line, c.NoResidue.Node, c.NoResidue.Of)
		if c.NoResidue.Since != c.NoResidue.After {
			v.oneOf(c.Line, "step", c.NoResidue.Since, steps)
		}
	case c.Events != nil:
		v.events(c.Events)
	case c.LogLacks != nil:
		v.eachOf(c.Line, "daemon", []string{c.LogLacks.Node}, DaemonRoles...)
		if _, err := regexp.Compile(c.LogLacks.Text); err != nil {
			v.problems.add(c.Line, "text: %v", err)
		}
	}
	if step := v.Step(check.Step()); step != nil {
		v.fits(check, step)
	}
}

// fits wants the step to be of a kind that the check can judge.
func (v validator) fits(c Check, step *Step) {
	kind, _ := c.subject()
	repeated := step.Repeat != nil && *step.Repeat >= 2 && step.Until == nil
	switch {
	case c.Progress != nil:
		if step.Flood == nil && step.Wait == nil && step.Until == nil {
			v.problems.add(c.Line, "progress judges a flood, a wait or an until, and step %s is none of them", step.Name)
		}
	case c.NoFDLeak != nil:
		if step.Flood == nil && !repeated {
			v.problems.add(c.Line, "no-fd-leak needs a flood or a step with a repeat of 2 or more, and %s is neither", step.Name)
		}
	case c.NoGrowth != nil:
		if step.Flood == nil && step.Idle == nil && !repeated && (step.Wait == nil || *step.Wait.Count < 2) {
			v.problems.add(c.Line, "no-growth needs a flood, an idle, or a repeat or wait of 2 or more, and %s is none of them", step.Name)
		}
	case c.States != nil && step.IsAsync():
		v.problems.add(c.Line, "step %s gives only a job's id; judge the states of a look-up of it", step.Name)
	case c.AllReturn != nil, c.States != nil, c.Result != nil, c.SameResult != nil, c.Finishes != nil:
		if !slices.ContainsFunc(step.Flatten(), func(s *Step) bool { return s.IsCommand() || s.LookUp != nil }) {
			v.problems.add(c.Line, "step %s runs no command, so it has no result to judge", step.Name)
		}
	}
	if c.NoFDLeak == nil && c.NoGrowth == nil && c.NoResidue == nil && c.FewConnects == nil {
		return
	}
	for _, group := range v.AllSteps() {
		if group != step && group.Repeat != nil && slices.Contains(group.Flatten(), step) {
			v.problems.add(c.Line, "%s cannot judge step %s, which is repeated as part of %s; judge that", kind, step.Name, group.Name)
		}
	}
}

func (v validator) measure(line int, node string, of Measure) {
	v.eachOf(line, "daemon", []string{node}, DaemonRoles...)
	var known []string
	for _, measure := range Measures {
		known = append(known, string(measure))
	}
	v.oneOf(line, "measure", string(of), known)
}

func (v validator) events(e *Events) {
	v.eachOf(e.Line, "master", []string{e.Node}, Master)
	switch {
	case e.During != "" && e.Since != "":
		v.problems.add(e.Line, "events: during and since cannot be given together")
	case (e.Exactly != nil) == (e.AtLeast != nil || e.AtMost != nil):
		v.problems.add(e.Line, "events: expected either exactly, or at-least, at-most or both")
	case e.AtLeast != nil && e.AtMost != nil && *e.AtLeast > *e.AtMost:
		v.problems.add(e.Line, "events: at-least is above at-most")
	}
}
