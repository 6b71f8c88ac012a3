package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// Source is a scenario file that has been found.
type Source struct {
	// Path names the file in messages.
	Path string
	Text []byte
	// Dir is the file's folder, or "" if the scenario is built in.
	Dir string
	// tree is Text as it was joined from the file and its parts, with their lines. It is nil if there are no parts.
	tree  *yaml.Node
	parts []string
}

// WithText gives the source of a scenario that has been rewritten.
func (src Source) WithText(text []byte) Source {
	return Source{Path: src.Path, Text: text, Dir: src.Dir}
}

// ReadSource reads a user's file.
func ReadSource(path string) (Source, error) {
	text, err := readText(path)
	if err != nil {
		return Source{}, err
	}
	return Source{Path: path, Text: text, Dir: filepath.Dir(path)}.withIncludes()
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, document.MaxFileSize+1))
}

// SourceOf writes a scenario that was built in Go. Loading that fills in its defaults and validates it, as for any
// file. Its fixtures are looked for in dir.
func SourceOf(s *scenario.Scenario, dir string) (Source, error) {
	text, err := s.YAML()
	if err != nil {
		return Source{}, err
	}
	return Source{Path: s.Name, Text: text, Dir: dir}.withIncludes()
}

// Load parses the scenario and gives each of its files its Content.
func (src Source) Load(overrides map[string]string) (*scenario.Scenario, error) {
	problems := &document.Problems{File: src.Path}
	var s *scenario.Scenario
	if problems.Parts = src.parts; src.tree != nil {
		s = Language.ReadTree(document.Expand(src.tree, nil, problems), overrides, problems)
	} else {
		s = Language.Read(src.Text, overrides, problems)
	}
	if s == nil {
		return nil, problems
	}
	for _, files := range append(s.TreeFiles(), s.NodeFiles()...) {
		src.fill(files, problems)
	}
	for _, node := range s.Nodes {
		node.RefuseReservedFiles(problems)
	}
	for _, later := range s.Needs.HostFiles {
		scenario.Node{Name: later.Node, Files: later.Files}.RefuseReservedFiles(problems)
	}
	for _, node := range s.NodesWith(scenario.Fleet) {
		if node.Profile == "" {
			continue
		}
		var err error
		name := node.Profile.Scalar()
		if node.ProfileText = []byte(node.Profile); name != "" {
			node.ProfileText, err = profile.Read(name, src.Dir)
		} else if !strings.Contains("\n"+string(node.Profile), "\nformat:") {
			node.ProfileText = append(node.ProfileText, "format: 1\n"...) // The scenario's stands for it.
		}
		if err == nil {
			_, err = profile.Parse(cmp.Or(name, "the profile of "+node.Name), node.ProfileText)
		}
		s.Nodes[node.Name] = node
		if err != nil {
			problems.Add(node.Line, "profile: %v", err)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

func (src Source) fill(files map[string]scenario.File, problems *document.Problems) {
	// Backwards, so that what lies deeper wins over a folder around it.
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		file := files[path]
		if folder := src.beside(file); isFolder(folder) {
			delete(files, path)
			if err := (&trees{files: files}).read(folder, path); err != nil {
				problems.Add(file.Line, "%s: %v", path, err)
			}
			file.Copied, file.Mode = true, fs.ModeDir|0o755
			files[strings.TrimSuffix(path, "/")] = file
			continue
		}
		var text string
		var err error
		switch {
		case file.Fixture != nil && (strings.HasSuffix(path, "/") || slices.Contains(scenario.Trees, path)):
			err = fmt.Errorf("fixture %q is not a folder beside the scenario", *file.Fixture)
		case file.Fixture != nil:
			text, err = src.fixture(file)
		case file.YAML != nil:
			text = saltyaml.Dump(file.YAML.Value)
		case file.Text != nil:
			text = *file.Text
		}
		if err != nil {
			problems.Add(file.Line, "%s: %v", path, err)
		}
		file.Content = text
		files[path] = file
	}
}

// beside is where a file's fixture would be among the user's own, or "".
func (src Source) beside(file scenario.File) string {
	switch {
	case file.Fixture == nil || src.Dir == "":
		return ""
	case filepath.IsAbs(*file.Fixture):
		return *file.Fixture
	}
	return filepath.Join(src.Dir, *file.Fixture)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// fixture looks beside the scenario file first, then among the built-in fixtures.
func (src Source) fixture(file scenario.File) (string, error) {
	if text, err := os.ReadFile(src.beside(file)); !errors.Is(err, fs.ErrNotExist) {
		return string(text), err
	}
	name := *file.Fixture
	text, err := fs.ReadFile(fixtures.FS, name)
	if err != nil {
		return "", fmt.Errorf("fixture %q is neither beside the scenario nor built in", name)
	}
	return string(text), nil
}
