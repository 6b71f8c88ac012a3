package scenario

import (
	"slices"
	"strings"
)

// IsStatic reports whether `salt` prints all answers at the end.
func (p *Publish) IsStatic() bool {
	return p.Static || p.Stream != nil && !*p.Stream || slices.Contains(p.Flags, "--static") || slices.Contains(p.Flags, "-s")
}

// PingsFirst reports whether `salt` may ask who is there, and then publish the job to lists of those.
func (p *Publish) PingsFirst() bool { return p.IsStatic() || p.Batch != "" || len(p.Flags) > 0 }

// Function is the one that the step's command calls, or "" if that cannot be told.
func (s *Step) Function() string {
	switch {
	case s.Salt != nil:
		return s.Salt.Function
	case s.SaltCall != nil:
		return s.SaltCall.Function
	case s.SaltRun != nil:
		return s.SaltRun.Function
	case s.API != nil:
		return s.API.Function
	}
	return ""
}

// IsAsync reports whether the step's result is only the id of a job.
func (s *Step) IsAsync() bool {
	return s.Salt != nil && s.Salt.Async || s.API != nil && strings.HasSuffix(s.API.Client, "_async")
}

// TargetsMinions reports whether the step's command publishes a job itself.
func (s *Step) TargetsMinions() bool {
	return s.Salt != nil || s.API != nil && strings.HasPrefix(s.API.Client, "local")
}

// AnswersByMinion reports whether the step's results map minions to their answers.
func (s *Step) AnswersByMinion() bool { return s.TargetsMinions() && !s.IsAsync() }

// Published is a job as the master announces it.
type Published struct {
	Function string
	// Target is "" for a list.
	Target  string
	Minions []string
}

// Addresses reports whether a job goes to the step's whole target: the job itself, or the ping before its batches.
func (s *Step) Addresses(job Published) bool {
	if !s.TargetsMinions() || job.Function != s.Function() && (job.Function != "test.ping" || s.Salt == nil || !s.Salt.PingsFirst()) {
		return false
	}
	switch target, kind := s.target(); {
	case kind == "nodegroup":
		return true // The tool publishes what the group stands for.
	case kind == "list" && job.Target == "":
		listed := strings.Split(target, ",")
		return !slices.ContainsFunc(job.Minions, func(id string) bool { return !slices.Contains(listed, id) })
	default:
		return job.Target == target
	}
}

// Publishes reports whether a job may be one of the step's own.
func (s *Step) Publishes(job Published) bool {
	return s.Addresses(job) || s.Salt != nil && s.Salt.PingsFirst() && job.Function == s.Function() && job.Target == ""
}

func (s *Step) target() (target, kind string) {
	if s.Salt != nil {
		return s.Salt.Target, s.Salt.TargetType
	}
	return s.API.Target, s.API.TargetType
}

// MayFail reports whether the step, or a group around it, says that it may fail.
func (s *Scenario) MayFail(step *Step) bool {
	return slices.ContainsFunc(s.AllSteps(), func(group *Step) bool { return group.MayFail && slices.Contains(group.Flatten(), step) })
}

// ChecksOf lists the checks on a step, and on the groups around it.
func (s *Scenario) ChecksOf(step *Step) []Check {
	return slices.DeleteFunc(slices.Clone(s.Checks), func(c Check) bool {
		judged := s.Step(c.Step())
		return judged == nil || !slices.Contains(judged.Flatten(), step)
	})
}

// CanDescribeFailure reports whether the check, if it passes, may have said that its step is to go wrong.
func (c Check) CanDescribeFailure() bool {
	return c.Result != nil && (c.Result.Status != nil || c.Result.Equals != nil || c.Result.Matches != nil) ||
		c.States != nil && len(c.States.Except) > 0
}

// Beside lists the steps that may run in parallel with a step.
func (s *Scenario) Beside(step *Step) (others []*Step) {
	for _, group := range s.AllSteps() {
		if group.Parallel == nil || !slices.Contains(group.Flatten(), step) {
			continue
		}
		for i := range *group.Parallel {
			if branch := (*group.Parallel)[i].Flatten(); !slices.Contains(branch, step) {
				others = append(others, branch...)
			}
		}
	}
	return others
}
