package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	// Pillar is the folder of --pillar, whose values must stay out of reports.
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

// writePlan follows claimFolder.
func writePlan(dir string, plan runPlan) error {
	plan.Format = planFormat
	text, err := json.MarshalIndent(plan, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, planFile), append(text, '\n'), 0o644)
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
