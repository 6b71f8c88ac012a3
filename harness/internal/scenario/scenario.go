// Package scenario reads and validates scenario files. docs/scenarios.md is the reference for the format.
package scenario

import (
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
	Defects  []Defect        `yaml:"defects"`
}

// Upstream is the Salt bug that a scenario replays.
type Upstream struct {
	Place
	Issue    int      `yaml:"issue"`
	Related  []int    `yaml:"related"`
	Affected []string `yaml:"affected"`
	Fixed    string   `yaml:"fixed"`
}

// Role is what a node runs.
type Role string

// The roles.
const (
	Master Role = "master"
	API    Role = "api"
	Minion Role = "minion"
	Fleet  Role = "fleet"
)

// Node is a daemon, or a fleet of virtual minions.
type Node struct {
	Place
	// Name is the node's key in the file, and a real minion's id.
	Name string
	// Role defaults to fleet if Virtual is given, else to the node's name.
	Role    Role `yaml:"role"`
	Config  Data `yaml:"config"`
	Virtual *int `yaml:"virtual"`
	// Prefix starts the ids of a fleet.
	Prefix string `yaml:"prefix"`
	// OnMaster puts a minion on the master's host, with its configuration in the same folder.
	OnMaster bool `yaml:"on-master"`
}

// File is a file in one of the master's trees. Text holds its content, whichever way it was given.
type File struct {
	Place
	Text    *string `yaml:"text,choice"`
	YAML    *Data   `yaml:"yaml,choice"`
	Fixture *string `yaml:"fixture,choice"`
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

// NodesWith returns the nodes of a role, sorted by name.
func (s *Scenario) NodesWith(role Role) []Node {
	var nodes []Node
	for _, node := range s.Nodes {
		if node.Role == role {
			nodes = append(nodes, node)
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes
}

// VirtualMinions is the size of all fleets together.
func (s *Scenario) VirtualMinions() int {
	total := 0
	for _, node := range s.NodesWith(Fleet) {
		total += *node.Virtual
	}
	return total
}

// NeedsPython reports whether the scenario brings Python extensions.
func (s *Scenario) NeedsPython() bool {
	for _, files := range s.allFiles() {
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
