package saltsim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"

	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
)

// ReturnFromAll wants each result of a *Step to have one answer from every running minion, and from no one else.
func ReturnFromAll() types.GomegaMatcher {
	return checkOfStep(func(step string) scenario.Condition {
		return &check.AllReturn{OfResults: check.OfResults{OfStep: check.OfStep{Step: step}}}
	})
}

// LeakNoDescriptors wants a daemon's descriptors not to grow with the operations of a *Step, which must be a flood or
// have a `repeat`. It takes some tens of operations to tell.
func LeakNoDescriptors(node string) types.GomegaMatcher {
	return checkOfStep(func(step string) scenario.Condition {
		return &check.NoFDLeak{Node: node, Per: step}
	})
}

// FireEvent wants an event whose tag matches the glob on the default master's bus, since a *Step began.
// For an event that may come after the step is over, use it with Eventually.
func FireEvent(tag string) types.GomegaMatcher {
	return checkOfStep(func(step string) scenario.Condition {
		one := 1.0
		return &check.Events{Tag: tag, Since: step, AtLeast: &one}
	})
}

// PassChecks wants the checks that a *Step was run with to pass.
func PassChecks() types.GomegaMatcher {
	return &matcher[*Step]{judge: func(step *Step) ([]result.Check, error) {
		if len(step.checks) == 0 {
			return nil, fmt.Errorf("step %s was run with no checks", step.name)
		}
		step.site.mu.Lock()
		defer step.site.mu.Unlock()
		return step.site.pick(step.site.script, step.checks...)
	}}
}

// BeIdle waits for the work of a *Site to end, watches it for a few seconds, and wants no process to keep running.
func BeIdle() types.GomegaMatcher {
	return &matcher[*Site]{judge: func(site *Site) ([]result.Check, error) {
		site.mu.Lock()
		defer site.mu.Unlock()
		if site.closed {
			return nil, errClosed
		} else if err := site.session.Rest(context.Background()); err != nil {
			return nil, site.session.Clean(err)
		}
		return site.pick(site.script, check.NoIdleSpin)
	}}
}

// checkOfStep judges a step by a check that is no part of the site's script.
func checkOfStep(condition func(step string) scenario.Condition) types.GomegaMatcher {
	return &matcher[*Step]{judge: func(step *Step) ([]result.Check, error) {
		const name = "saltsim-matcher"
		step.site.mu.Lock()
		defer step.site.mu.Unlock()
		c := scenario.Check{Name: name, Condition: condition(step.name)}
		longer, err := step.site.script.withChecks(c)
		if err != nil {
			return nil, err
		}
		checks, err := step.site.pick(longer, name)
		if err == nil {
			checks[0].Name = c.DefaultName()
		}
		return checks, err
	}}
}

// pick judges the record so far by a script, and gives the named checks.
func (s *Site) pick(by script, names ...string) ([]result.Check, error) {
	outcome, err := s.session.Judge(by.source, by.loaded)
	picked := slices.DeleteFunc(outcome.Checks, func(c result.Check) bool { return !slices.Contains(names, c.Name) })
	if err == nil && len(picked) < len(names) {
		err = errors.New("the site's record cannot be judged")
	}
	return picked, err
}

type matcher[T interface{ *Step | *Site }] struct {
	judge  func(T) ([]result.Check, error)
	judged []result.Check
}

func (m *matcher[T]) Match(actual any) (passed bool, err error) {
	subject, _ := actual.(T)
	if subject == nil {
		return false, fmt.Errorf("expected a %T that is not nil, got %T", subject, actual)
	} else if m.judged, err = m.judge(subject); err != nil {
		return false, err
	}
	var verdicts []result.Verdict
	for _, c := range m.judged {
		verdicts = append(verdicts, c.Verdict)
	}
	if verdict := result.Worst(verdicts...); verdict != result.Inconclusive {
		return verdict == result.Pass, nil
	}
	return false, errors.New(m.FailureMessage(actual))
}

func (m *matcher[T]) FailureMessage(any) string {
	return describeAll(slices.DeleteFunc(slices.Clone(m.judged), func(c result.Check) bool { return c.Verdict == result.Pass }))
}

func (m *matcher[T]) NegatedFailureMessage(any) string {
	return "Expected a failure, but got\n" + describeAll(m.judged)
}

func describeAll(checks []result.Check) string {
	var lines []string
	for _, c := range checks {
		lines = append(lines, describe(c))
	}
	return strings.Join(lines, "\n")
}
