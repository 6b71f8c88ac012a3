// Package scenario reads and validates scenario files. docs/scenarios.md is the reference for the format.
package scenario

import (
	"io/fs"
	"slices"
	"strings"
	"time"
)

// Format is the version of the file format that this release reads.
const Format = 1

// Transports are the values that `transports` and --transport take.
var Transports = []string{"zeromq", "tcp"}

// Place is embedded in each part of a scenario, so that a problem can name its line.
type Place struct{ Line int }

// Scenario is one scenario file, with its parameters filled in.
type Scenario struct {
	Place
	Format     int             `yaml:"format,required"`
	Name       string          `yaml:"name,required"`
	Summary    string          `yaml:"summary"`
	Tags       []string        `yaml:"tags"`
	Upstream   Upstream        `yaml:"upstream"`
	Params     map[string]Data `yaml:"params"`
	Transports []string        `yaml:"transports"`
	// Patience is how long a wait lasts without any progress.
	Patience time.Duration   `yaml:"patience"`
	Nodes    map[string]Node `yaml:"nodes,required"`
	Files    map[string]File `yaml:"files"`
	Steps    []Step          `yaml:"steps"`
	Checks   []Check         `yaml:"checks"`
	// Waive holds the reason for each standard check that the scenario breaks on purpose.
	Waive   map[string]string `yaml:"waive"`
	Defects []Defect          `yaml:"defects"`
}

// Upstream is the Salt bug that a scenario replays.
type Upstream struct {
	Place
	Issue    int      `yaml:"issue"`
	Related  []int    `yaml:"related"`
	Affected []string `yaml:"affected"`
	Fixed    string   `yaml:"fixed"`
	// Fails is the check that shows the bug, and Tried what was done in vain to see it fail.
	Fails string `yaml:"fails"`
	Tried string `yaml:"tried"`
}

// File is a file in one of the master's trees. Text holds its content, whichever way it was given.
type File struct {
	Place
	Text    *string `yaml:"text,choice"`
	YAML    *Data   `yaml:"yaml,choice"`
	Fixture *string `yaml:"fixture,choice"`
	// Copied is set for a file or an empty folder of a user's tree, which is served as it is, with its Mode.
	Copied bool
	Mode   fs.FileMode
}

// Trees are the folders that a file may go in: the file root, the pillar root and runner_dirs.
var Trees = []string{"salt", "pillar", "runners"}

// Defect names a seeded defect that the scenario catches.
type Defect struct {
	Place
	Name string `yaml:"name,required"`
	// Fails is the check that must fail.
	Fails string `yaml:"fails,required"`
	// Issue is the Salt issue, if it is another than the scenario's.
	Issue    int             `yaml:"issue"`
	Set      map[string]Word `yaml:"set"`
	Controls []Control       `yaml:"controls"`
}

// Control is a variant that lacks the bug's trigger, and so must pass with the defect on.
type Control struct {
	Place
	Name      string          `yaml:"name,required"`
	Set       map[string]Word `yaml:"set"`
	Transport string          `yaml:"transport"`
}

// NeedsPython reports whether the scenario brings Python extensions.
func (s *Scenario) NeedsPython() bool {
	for _, files := range append(s.allFiles(), s.nodeFiles()...) {
		for path := range files {
			if strings.HasSuffix(path, ".py") {
				return true
			}
		}
	}
	return false
}

// allFiles returns the files that the site starts with, and those of each write step.
func (s *Scenario) allFiles() []map[string]File {
	all := []map[string]File{s.Files}
	for _, step := range s.AllSteps() {
		if step.Write != nil {
			all = append(all, *step.Write)
		}
	}
	return all
}

func (s *Scenario) nodeFiles() []map[string]File {
	var all []map[string]File
	for _, node := range s.Nodes {
		all = append(all, node.Files)
	}
	return all
}

// NeedsShell reports whether a host may be asked to run commands: any real minion may, by cmd.run.
func (s *Scenario) NeedsShell() bool {
	for _, node := range s.Nodes {
		if node.Role == Minion || node.Setup != "" {
			return true
		}
	}
	return slices.ContainsFunc(s.AllSteps(), func(step *Step) bool { return step.Shell != nil })
}

// NeedsHostNames reports whether a minion knows its masters by name.
func (s *Scenario) NeedsHostNames() bool {
	return slices.ContainsFunc(s.NodesWith(Minion), func(node Node) bool { return node.ByName })
}

// IsPlan reports whether the scenario is a load plan.
func (s *Scenario) IsPlan() bool {
	return slices.ContainsFunc(s.AllSteps(), func(step *Step) bool { return step.Load != nil })
}
