package catalog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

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
}

// ReadSource reads a user's file.
func ReadSource(path string) (Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return Source{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, document.MaxFileSize+1))
	return Source{Path: path, Text: text, Dir: filepath.Dir(path)}, err
}

// SourceOf writes a scenario that was built in Go. Loading that fills in its defaults and validates it, as for any
// file. Its fixtures are looked for in dir.
func SourceOf(s *scenario.Scenario, dir string) (Source, error) {
	text, err := s.YAML()
	return Source{Path: s.Name, Text: text, Dir: dir}, err
}

// Load parses the scenario and gives each of its files its Content.
func (src Source) Load(overrides map[string]string) (*scenario.Scenario, error) {
	problems := &document.Problems{File: src.Path}
	s := Language.Read(src.Text, overrides, problems)
	if s == nil {
		return nil, problems
	}
	for _, files := range append(s.TreeFiles(), s.NodeFiles()...) {
		src.fill(files, problems)
	}
	for _, node := range s.Nodes {
		node.RefuseReservedFiles(problems)
	}
	for _, node := range s.NodesWith(scenario.Fleet) {
		if node.Profile == "" {
			continue
		}
		var err error
		if node.ProfileText, err = profile.Read(node.Profile, src.Dir); err == nil {
			_, err = profile.Parse(node.Profile, node.ProfileText)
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
	for path, file := range files {
		var text string
		var err error
		switch {
		case file.Fixture != nil:
			text, err = src.fixture(*file.Fixture)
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

// fixture looks beside the scenario file first, then among the built-in fixtures.
func (src Source) fixture(name string) (string, error) {
	if src.Dir != "" {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(src.Dir, name)
		}
		if text, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			return string(text), err
		}
	}
	text, err := fs.ReadFile(fixtures.FS, name)
	if err != nil {
		return "", fmt.Errorf("fixture %q is neither beside the scenario nor built in", name)
	}
	return string(text), nil
}
