package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// loadPath loads a file, or the scenario files at any depth of a folder.
func loadPath(path string) ([]Entry, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		entry, err := loadFile(path)
		if err != nil {
			return nil, err
		}
		return []Entry{entry}, nil
	}
	paths, err := yamlFilesIn(path, nil)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	var used []string
	problems := map[string]error{}
	for _, file := range paths {
		entry, err := loadFile(file)
		if used = append(used, entry.Source.parts...); err == nil {
			entries, used = append(entries, entry), append(used, entry.filesUsed()...)
		} else if filepath.Dir(file) == filepath.Clean(path) || !isOtherYAML(entry.Source.Text) {
			problems[file] = err
		}
	}
	for _, file := range paths {
		if !slices.ContainsFunc(used, func(path string) bool { return strings.HasPrefix(file+"/", path+"/") }) {
			err = errors.Join(err, problems[file])
		}
	}
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s holds no .yaml file with a scenario", path)
	}
	return entries, err
}

func loadFile(path string) (entry Entry, err error) {
	entry.ByName = true
	if entry.Source, err = ReadSource(path); err == nil {
		entry.Scenario, err = entry.Source.Load(nil)
	}
	return entry, err
}

// yamlFilesIn follows links, but not back into a folder above.
func yamlFilesIn(folder string, above []fs.FileInfo) ([]string, error) {
	self, err := os.Stat(folder)
	if err != nil || slices.ContainsFunc(above, func(info fs.FileInfo) bool { return os.SameFile(info, self) }) {
		return nil, err
	}
	children, err := os.ReadDir(folder)
	var paths []string
	for _, child := range children {
		path := filepath.Join(folder, child.Name())
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			inner, innerErr := yamlFilesIn(path, append(above, self))
			paths, err = append(paths, inner...), errors.Join(err, innerErr)
		} else if IsFile(path) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// isOtherYAML reports whether a file is sound YAML that is plainly not meant as a scenario.
func isOtherYAML(text []byte) bool {
	var parsed yaml.Node
	if text == nil || yaml.Unmarshal(text, &parsed) != nil {
		return false
	}
	return len(parsed.Content) == 0 || parsed.Content[0].Kind != yaml.MappingNode ||
		!slices.ContainsFunc([]string{"nodes", "steps", "checks"}, func(key string) bool { return document.Lookup(parsed.Content[0], key) != nil })
}

// filesUsed lists where the scenario looks for its fixtures and profiles.
func (e Entry) filesUsed() (paths []string) {
	for _, files := range append(e.TreeFiles(), e.NodeFiles()...) {
		for _, file := range files {
			if file.Fixture != nil {
				paths = append(paths, e.Source.beside(file))
			}
		}
	}
	for _, node := range e.NodesWith(scenario.Fleet) {
		if name := node.Profile.Scalar(); name != "" {
			paths = append(paths, filepath.Join(e.Source.Dir, name))
		}
	}
	return paths
}
