package saltsim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/step"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Step is a step that has run.
type Step struct {
	site *Site
	name string
	// inner names the step and those inside it, and checks those that it was given.
	inner, checks []string
}

// Run plays one step, such as `salt: {tgt: '*', fun: test.ping}`, and returns when it is over. The error is for a step
// that is wrong or could not be played; what Salt made of it is for the matchers.
//
// Any checks, which refer to the step by its `name`, have their measurements taken while it runs. PassChecks judges
// them, and so does Close.
func (s *Site) Run(ctx context.Context, step string, checks ...string) (*Step, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	played, err := s.run(ctx, step, checks)
	return played, s.session.Clean(err)
}

func (s *Site) run(ctx context.Context, step string, checks []string) (*Step, error) {
	longer, err := s.script.withStep(step, checks)
	if err != nil {
		return nil, err
	}
	next := longer.loaded
	if err := s.canPlay(ctx, next); err != nil {
		return nil, err
	}
	last := &next.Steps[len(next.Steps)-1]
	played := &Step{site: s, name: last.Name}
	for _, inner := range last.Flatten() {
		played.inner = append(played.inner, inner.Name)
	}
	for _, c := range next.Checks[len(next.Checks)-len(checks):] {
		played.checks = append(played.checks, c.Name)
	}
	s.script = longer
	s.session.Describe(longer.source, next)
	needForMatchers(&next.Needs, last)
	if err := s.session.Step(ctx, next, last); err != nil {
		return nil, err
	}
	return played, nil
}

// canPlay refuses what the site would have had to know of when it started.
func (s *Site) canPlay(ctx context.Context, next *scenario.Scenario) error {
	if s.onDocker && next.NeedsPython() && !s.opened.NeedsPython() {
		return errors.New("containers get Python only if the site starts with a .py file among its files")
	}
	for name, node := range next.Nodes {
		for _, master := range node.Masters {
			proxied, toxic := next.Proxied(name, master)
			if hasProxy, hasToxic := s.opened.Proxied(name, master); proxied && !hasProxy || toxic && !hasToxic {
				return errors.New("a fault of the network needs Options.Proxies")
			}
		}
	}
	needs, had := &next.Needs, &s.opened.Needs
	isNew := func(now, before []string) bool {
		return slices.ContainsFunc(now, func(one string) bool { return !slices.Contains(before, one) })
	}
	if lacking := s.admission.place.Lacks(ctx, next); lacking != "" {
		return errors.New(lacking)
	} else if isNew(needs.Disks, had.Disks) || isNew(needs.Clocks, had.Clocks) {
		return errors.New("a fault of a disk or a clock must first be used among the steps of the site's description")
	}
	now := next.Steps[len(next.Steps)-1].Flatten()
	for _, part := range now {
		if wait, is := part.Action.(*step.Wait); is && wait.Where != nil && wait.Since != "" && !slices.Contains(now, next.Step(wait.Since)) {
			return fmt.Errorf("the data of step %s's events was not kept; give Run that step and the wait together, under `steps`", wait.Since)
		}
	}
	return s.admission.admit(next)
}

// needForMatchers has the engine take what the matchers may ask for once the step is over.
func needForMatchers(needs *scenario.Needs, step *scenario.Step) {
	of := needs.Of(step.Name)
	of.ExactBounds, of.Marks = true, of.Marks || step.IsRepeated() || step.HasHalves && !step.IsTimed
}

// GomegaString keeps a failed assertion from printing the site's fields, which hold its pillar.
func (s *Step) GomegaString() string { return s.String() }

// String names the step.
func (s *Step) String() string { return "step " + s.name }

// Decode unmarshals the step's last result as JSON. That of a `salt` command has the answers by minion.
// It gives the real values, pillar included.
func (s *Step) Decode(into any) error {
	err := s.decode(into)
	if err == nil {
		return nil
	}
	s.site.mu.Lock()
	defer s.site.mu.Unlock()
	return s.site.session.Clean(err)
}

func (s *Step) decode(into any) error {
	for _, entry := range s.site.session.Record().Entries.Backward(record.Operations) {
		if op := entry.Operation; !slices.Contains(s.inner, op.Step) {
			continue
		} else if op.Result == nil {
			return fmt.Errorf("`%s` gave no result, with status %d: %s", op.Command, op.Status, op.Output)
		} else {
			return json.Unmarshal(op.Result, into)
		}
	}
	return fmt.Errorf("step %s ran no command", s.name)
}
