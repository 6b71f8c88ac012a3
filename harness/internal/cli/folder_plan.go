package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	planFile   = "plan.json"
	planFormat = 1
)

// runPlan is what a command set out to do. It is saved before anything starts, so that the records can be put
// together again after a crash, and what never ran can be named.
type runPlan struct {
	Format  int    `json:"format"`
	Command string `json:"command"`
	// Pillar is the folder of --pillar, whose values are in the records of earlier releases.
	Pillar string       `json:"pillar,omitempty"`
	Rows   []plannedRow `json:"scenarios"`
}

// plannedRow becomes one scenario of result.json.
type plannedRow struct {
	Name    string `json:"name"`
	Variant string `json:"variant,omitempty"`
	Target  string `json:"target"`
	Command string `json:"command,omitempty"`
	// Required is set if skipping the scenario makes the run inconclusive.
	Required bool `json:"required,omitempty"`
	// Trials has one element, or one for each proof.
	Trials []plannedTrial `json:"trials"`
}

type plannedTrial struct {
	// Folders has one folder for each transport, relative to the plan.
	Folders []string `json:"folders"`
	// Proof and Fails are those of a proof.
	Proof string `json:"proof,omitempty"`
	Fails string `json:"fails,omitempty"`
}

// writePlan follows claimFolder. Any --set may turn out to give a pillar value, so the commands go without them.
func writePlan(dir string, plan runPlan) error {
	plan.Command, plan.Rows = settings{}.command(plan.Command), slices.Clone(plan.Rows)
	for i, planned := range plan.Rows {
		plan.Rows[i].Command = settings{}.command(planned.Command)
	}
	return savePlan(dir, plan)
}

// completePlan gives a plan, if there is one, the commands of results that hold no secret.
func completePlan(dir string, run result.Run) error {
	plan, err := readPlan(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	plan.Command = run.Command
	for i, planned := range plan.Rows {
		at := slices.IndexFunc(run.Scenarios, func(s result.Scenario) bool { return s.Name == planned.Name && s.Variant == planned.Variant })
		if at >= 0 {
			plan.Rows[i].Command = run.Scenarios[at].Command
		}
	}
	return savePlan(dir, plan)
}

func savePlan(dir string, plan runPlan) error {
	plan.Format = planFormat
	return replaceFile(dir, planFile, func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(plan)
	})
}

func readPlan(dir string) (plan runPlan, err error) {
	path := filepath.Join(dir, planFile)
	if err = readJSON(path, &plan); err == nil && plan.Format != planFormat {
		err = fmt.Errorf("%s has format %d, and this release reads format %d", path, plan.Format, planFormat)
	}
	return plan, err
}

// planAbove finds the plan of the run to which a folder belongs. The folder's name in that plan starts with below.
func planAbove(dir string) (plan runPlan, below string) {
	const deepest = 4 // runs/SCENARIO/VARIANT/TRANSPORT
	dir, _ = filepath.Abs(dir)
	for range deepest + 1 {
		if plan, err := readPlan(dir); err == nil {
			return plan, below
		}
		dir, below = filepath.Dir(dir), filepath.Join(filepath.Base(dir), below)
	}
	return runPlan{}, ""
}

// commandFor is that of the row with a record's folder, or "".
func (p runPlan) commandFor(folder string) string {
	for _, planned := range p.Rows {
		if slices.ContainsFunc(planned.Trials, func(t plannedTrial) bool { return slices.Contains(t.Folders, folder) }) {
			return planned.Command
		}
	}
	return ""
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
