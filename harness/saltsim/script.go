package saltsim

import (
	"errors"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// script is the scenario that a site has been given so far. It is never changed.
type script struct {
	// written is as the caller gave it, source is the file for that, and loaded is what the file reads as.
	written scenario.Scenario
	source  catalog.Source
	loaded  *scenario.Scenario
}

func newScript(description string) (script, error) {
	written := scenario.Scenario{Format: scenario.Format, Name: "site"}
	if err := catalog.Language.ReadPart(description, nil, &written); err != nil {
		return script{}, withoutLines(err)
	}
	return scriptOf(written)
}

// scriptOf looks for fixtures in the working folder.
func scriptOf(written scenario.Scenario) (s script, err error) {
	s.written = written
	if s.source, err = catalog.SourceOf(&written, "."); err != nil {
		return s, err
	} else if s.loaded, err = s.source.Load(nil); err != nil {
		return s, withoutLines(err)
	} else if len(plan.StepsOf(s.loaded)) > 0 {
		return s, errors.New("a load step needs the command `saltsim load`")
	}
	return s, nil
}

// withStep returns a script that is longer by a step and its checks.
func (s script) withStep(stepText string, checkTexts []string) (script, error) {
	var step scenario.Step
	err := catalog.Language.ReadPart(stepText, s.written.Params, &step)
	checks := make([]scenario.Check, len(checkTexts))
	for i, text := range checkTexts {
		err = errors.Join(withoutLines(err), withoutLines(catalog.Language.ReadPart(text, s.written.Params, &checks[i])))
	}
	if err != nil {
		return script{}, withoutLines(err)
	}
	s.written.Steps = append(slices.Clip(s.written.Steps), step)
	return s.withChecks(checks...)
}

func (s script) withChecks(checks ...scenario.Check) (script, error) {
	s.written.Checks = slices.Concat(s.written.Checks, checks)
	return scriptOf(s.written)
}

// withoutLines drops the line numbers of a document's problems, which are of a text that the caller never saw whole.
func withoutLines(err error) error {
	if problems := new(document.Problems); errors.As(err, &problems) {
		err = nil
		for _, problem := range problems.List {
			err = errors.Join(err, errors.New(problem.Message))
		}
	}
	return err
}
