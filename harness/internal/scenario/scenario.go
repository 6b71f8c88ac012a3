// Package scenario is the document: its nodes, files and parameters, and what all steps, faults and checks have in
// common. It reads, validates and writes scenarios, in a Language whose kinds other packages provide.
package scenario

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/sim/x/document"
)

// Format is the version of the file format that this release reads.
const Format = 1

// Transports are the values that `transports` and --transport take.
var Transports = []string{"zeromq", "tcp", "ws"}

// The types that documents have in common.
type (
	Place = document.Place
	Data  = document.Data
	Word  = document.Word
	Size  = document.Size
)

// Scenario is one scenario file, with its parameters filled in.
type Scenario struct {
	Place
	Format int    `yaml:"format,required"`
	Name   string `yaml:"name,required"`
	// Include is empty once a file has been joined with those that it names.
	Include    []string        `yaml:"include"`
	Summary    string          `yaml:"summary"`
	Tags       []string        `yaml:"tags"`
	Upstream   Upstream        `yaml:"upstream"`
	Params     map[string]Data `yaml:"params"`
	Transports []string        `yaml:"transports" oneof:"zeromq tcp ws"`
	// Patience is how long a wait lasts without any progress.
	Patience time.Duration   `yaml:"patience" default:"15s"`
	Nodes    map[string]Node `yaml:"nodes"`
	Files    map[string]File `yaml:"files"`
	Steps    []Step          `yaml:"steps"`
	Checks   []Check         `yaml:"checks"`
	// Waive holds the reason for each standard check that the scenario breaks on purpose.
	Waive   map[string]string `yaml:"waive"`
	Defects []Defect          `yaml:"defects"`

	// AnyTransport is set if the file names no transports.
	AnyTransport bool
	// Needs is known once the scenario has been read.
	Needs Needs
}

// Upstream is the Salt bug that a scenario replays.
type Upstream struct {
	Place
	Issue    int      `yaml:"issue"`
	Related  []int    `yaml:"related"`
	Affected []string `yaml:"affected"`
	Fixed    string   `yaml:"fixed"`
	// AlsoFixed lists the releases that brought the fix to other series.
	AlsoFixed []string `yaml:"also-fixed"`
	// Fails is the check that shows the bug, and Tried what was done in vain to see it fail.
	Fails string `yaml:"fails"`
	Tried string `yaml:"tried"`
}

// File is a file in one of the master's trees, or on a node's host.
type File struct {
	Place
	Text    *string `yaml:"text,choice"`
	YAML    *Data   `yaml:"yaml,choice"`
	Fixture *string `yaml:"fixture,choice"`
	// Content is what one of those comes to, once the scenario is loaded.
	Content string
	// Copied is set for a file or an empty folder of a user's tree, which is served as it is, with its Mode.
	Copied bool
	Mode   fs.FileMode
}

// Trees are the folders that a file may go in: the file root, the pillar root and runner_dirs.
var Trees = []string{"salt", "pillar", "runners"}

// TreesFolder holds them, below a master's host.
const TreesFolder = "srv"

// TreeFolder is where one of the Trees is, as a node's options name it.
func TreeFolder(tree string) string { return path.Join(RootMark, TreesFolder, tree) }

// HasTree reports whether the scenario ever puts a file into one of the Trees.
func (s *Scenario) HasTree(tree string) bool {
	for _, files := range s.TreeFiles() {
		for name := range files {
			if strings.HasPrefix(name, tree+"/") {
				return true
			}
		}
	}
	return false
}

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
	Transport string          `yaml:"transport" oneof:"zeromq tcp ws"`
}

// NeedsPython reports whether the scenario brings Python extensions.
func (s *Scenario) NeedsPython() bool {
	for _, files := range append(s.TreeFiles(), s.NodeFiles()...) {
		for path := range files {
			if strings.HasSuffix(path, ".py") {
				return true
			}
		}
	}
	return false
}

// TreeFiles returns the files that the site starts with, and those that steps add.
func (s *Scenario) TreeFiles() []map[string]File {
	return append([]map[string]File{s.Files}, s.Needs.LaterFiles...)
}

// NodeFiles returns those of each node, and those that steps add.
func (s *Scenario) NodeFiles() []map[string]File {
	var all []map[string]File
	for _, node := range s.Nodes {
		all = append(all, node.Files)
	}
	for _, later := range s.Needs.HostFiles {
		all = append(all, later.Files)
	}
	return all
}

// NeedsShell reports whether a host may be asked to run commands: any real minion may, by cmd.run.
func (s *Scenario) NeedsShell() bool {
	for _, node := range s.Nodes {
		if node.Role == Minion || node.Role == Git || node.Setup != "" {
			return true
		}
	}
	return s.Needs.Shell
}

// NeedsHostNames reports whether a minion knows its masters by name.
func (s *Scenario) NeedsHostNames() bool {
	return slices.ContainsFunc(s.NodesWith(Minion), func(node Node) bool { return node.ByName })
}
