package own

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

const (
	// standInFolder holds a master and a minion file whose options replace the site's. Salt does not read it.
	standInFolder = "stand-ins"
	// usualDir is what the site's folder is called on its own master.
	usualDir        = "/etc/salt"
	maxIncludeDepth = 16
)

// readOptions gathers a role's options as Salt does: those of included files replace those of the main one.
func readOptions(dir string, role scenario.Role) (*value.Map, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; name the one that holds the master file", dir)
	}
	main := filepath.Join(dir, string(role))
	options, err := readFile(main)
	if _, lacking := os.Lstat(main); errors.Is(lacking, fs.ErrNotExist) {
		if _, lacking := os.Stat(main + ".d"); lacking != nil && role == scenario.Master {
			return nil, fmt.Errorf("%s has neither a master file nor a master.d; it must be laid out as %s", dir, usualDir)
		}
		options, err = value.NewMap(), nil
	}
	if err != nil {
		return nil, err
	}
	if !options.Has("default_include") {
		options.Set("default_include", string(role)+".d/*.conf")
	}
	for _, patterns := range []any{options.At("default_include"), options.At("include")} {
		included, err := readIncluded(dir, dir, patterns, 0)
		if err != nil {
			return nil, err
		}
		replace(options, included)
	}
	options.Delete("default_include")
	options.Delete("include")
	return options, nil
}

// readIncluded merges files deeply and joins their lists. Their patterns start at from.
func readIncluded(dir, from string, patterns any, depth int) (*value.Map, error) {
	merged := value.NewMap()
	for _, pattern := range texts(patterns) {
		if rest, isUsual := strings.CutPrefix(pattern, usualDir+"/"); isUsual {
			pattern = filepath.Join(escapeGlob(dir), rest)
		} else if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(escapeGlob(from), pattern)
		}
		// A pattern passes over a folder that cannot be listed.
		if _, err := os.ReadDir(filepath.Dir(pattern)); errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		for _, name := range glob(pattern) {
			if depth == maxIncludeDepth {
				return nil, fmt.Errorf("%s includes itself", name)
			}
			options, err := readFile(name)
			if err != nil {
				return nil, err
			}
			inner, err := readIncluded(dir, filepath.Dir(name), options.At("include"), depth+1)
			if err != nil {
				return nil, err
			}
			replace(options, inner)
			mergeJoining(merged, options)
		}
	}
	return merged, nil
}

// glob matches as Python's does, where a wildcard takes no name that starts with a dot.
func glob(pattern string) []string {
	names, _ := filepath.Glob(pattern) // A pattern that is not one matches nothing.
	return slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(filepath.Base(name), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
	})
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace

func readFile(name string) (*value.Map, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	data, err := saltyaml.Load(text, name)
	if err != nil {
		// The rest of the message quotes the file, which may hold passwords.
		return nil, fmt.Errorf("%s is not valid YAML: %s", name, saltyaml.Brief(err))
	} else if data == nil {
		return value.NewMap(), nil
	}
	options, isMapping := data.(*value.Map)
	if !isMapping {
		return nil, fmt.Errorf("%s must hold a mapping of Salt's options, each as `name: value`", name)
	}
	return options, nil
}

func replace(options, with *value.Map) {
	for name, v := range with.All() {
		options.Set(name, v)
	}
}

func mergeJoining(options, layer *value.Map) {
	for name, v := range layer.All() {
		below, isMapping := options.At(name).(*value.Map)
		earlier, isList := options.At(name).([]any)
		if above, ok := v.(*value.Map); ok && isMapping {
			mergeJoining(below, above)
		} else if more, ok := v.([]any); ok && isList {
			options.Set(name, append(earlier, slices.DeleteFunc(slices.Clone(more), func(item any) bool {
				return slices.ContainsFunc(earlier, func(known any) bool { return reflect.DeepEqual(known, item) })
			})...))
		} else {
			options.Set(name, v)
		}
	}
}

// takeStandIns lays the user's stand-ins over the options. One that is null takes its option away.
func (r *reader) takeStandIns() error {
	name := filepath.Join(standInFolder, string(r.role))
	standIns, err := readFile(filepath.Join(r.Dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var replaced []string
	for option, v := range standIns.All() {
		if r.options.Set(option, v); v == nil {
			r.options.Delete(option)
		}
		replaced = append(replaced, fmt.Sprint(option))
	}
	r.noteOverride(replaced, "as "+name+" says")
	return nil
}

// items reads an option that takes one thing or a list.
func items(option any) []any {
	if list, isList := option.([]any); isList || option == nil {
		return list
	}
	return []any{option}
}

func texts(option any) (all []string) {
	for _, item := range items(option) {
		all = append(all, fmt.Sprint(item))
	}
	return all
}

// entry reads a list's item that is a name, or a mapping of one name to its settings.
func entry(item any) (name string, settings any) {
	mapping, _ := item.(*value.Map)
	for key, v := range mapping.All() {
		return fmt.Sprint(key), v
	}
	return fmt.Sprint(item), nil
}
