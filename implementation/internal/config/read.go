// Package config loads Salt's configuration files. Each daemon has a field for every
// option that it acts on, and the whole merged map, which templates and extensions
// see as __opts__. To implement an option, add its field.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/value"
)

// Read returns the options written in the file at path and in the files that it
// includes. defaultInclude, such as "master.d/*.conf", applies unless the file
// sets default_include. A missing file has no options, as in Salt.
func Read(path, defaultInclude string) (*value.Map, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	options, err := readFile(path)
	if err != nil {
		return nil, err
	}
	dropIns, given := options.Get("default_include")
	if !given {
		dropIns = defaultInclude
	}
	for _, patterns := range []any{dropIns, options.At("include")} {
		included, err := readIncludes(patterns, []string{path})
		if err != nil {
			return nil, err
		}
		replace(options, included)
	}
	options.Set("conf_file", path)
	return options, nil
}

func readFile(path string) (*value.Map, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewMap(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("Error reading configuration file: %w", err)
	}
	document, err := yamldoc.Load(data, path)
	if err != nil {
		return nil, fmt.Errorf("Error parsing configuration file: %w", err)
	}
	switch options := document.(type) {
	case nil:
		return value.NewMap(), nil
	case *value.Map:
		return options, nil
	}
	return nil, fmt.Errorf("Error parsing configuration file: %s must hold a mapping of options", path)
}

// readIncludes merges the files that patterns name. chain holds the files that
// led here; patterns are relative to the last.
func readIncludes(patterns any, chain []string) (*value.Map, error) {
	from := chain[len(chain)-1]
	merged := value.NewMap()
	for _, pattern := range textList(patterns) {
		matches, err := filepath.Glob(includePath(pattern, from))
		if err != nil {
			return nil, fmt.Errorf("%s: include %q: %w", from, pattern, err)
		}
		for _, path := range matches {
			// Like a shell, Salt's patterns pass over editors' hidden files.
			if isHidden(path) && !isHidden(pattern) {
				continue
			}
			if slices.Contains(chain, path) {
				return nil, fmt.Errorf("configuration files include each other: %s",
					strings.Join(append(chain, path), " -> "))
			}
			slog.Debug("Including configuration from " + path)
			options, err := readFile(path)
			if err != nil {
				return nil, err
			}
			nested, err := readIncludes(options.At("include"), append(slices.Clip(chain), path))
			if err != nil {
				return nil, err
			}
			replace(options, nested)
			accumulate(merged, options)
		}
	}
	return merged, nil
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

func includePath(pattern, from string) string {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(pattern) {
		return pattern
	}
	return filepath.Join(filepath.Dir(from), pattern)
}

// replace is how an included file meets the including one: whole options win.
func replace(options, with *value.Map) {
	for name, setting := range with.All() {
		options.Set(name, setting)
	}
}

// accumulate is how included files meet each other: maps merge and lists join.
func accumulate(options, with *value.Map) {
	for name, setting := range with.All() {
		switch earlier := options.At(name).(type) {
		case *value.Map:
			if later, ok := setting.(*value.Map); ok {
				accumulate(earlier, later)
				continue
			}
		case []any:
			if later, ok := setting.([]any); ok {
				for _, item := range later {
					if !slices.ContainsFunc(earlier, func(have any) bool { return pyval.Equal(have, item) }) {
						earlier = append(earlier, item)
					}
				}
				setting = earlier
			}
		}
		options.Set(name, setting)
	}
}

// Overlay returns the options of the YAML document defaults with given laid over them.
func Overlay(defaults []byte, given *value.Map) (*value.Map, error) {
	document, err := yamldoc.Load(defaults, "built-in defaults")
	if err != nil {
		return nil, err
	}
	options, ok := document.(*value.Map)
	if !ok {
		return nil, errors.New("the built-in defaults are not a mapping")
	}
	for name, setting := range given.All() {
		// A heading whose entries are all commented out reads as null.
		if setting == nil {
			switch options.At(name).(type) {
			case *value.Map:
				setting = value.NewMap()
			case []any:
				setting = []any{}
			}
		}
		options.Set(name, setting)
	}
	return options, nil
}

// Reroot moves the named path options beneath root_dir, unless they are there
// already. Empty options and log addresses such as udp://host stay as they are.
func Reroot(options *value.Map, names ...string) {
	root, _ := options.At("root_dir").(string)
	root, err := filepath.Abs(root)
	if err != nil {
		return
	}
	for _, name := range names {
		path, _ := options.At(name).(string)
		if path == "" || strings.Contains(path, "://") {
			continue
		}
		if path != root && !strings.HasPrefix(path, root+"/") {
			options.Set(name, filepath.Join(root, path))
		}
	}
}
