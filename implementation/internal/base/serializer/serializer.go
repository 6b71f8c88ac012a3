// Package serializer is Salt's serializers by name, with the options that users pass on to Python's json and PyYAML.
package serializer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/value"
)

// Has reports whether there is a serializer of this name.
func Has(format string) bool {
	return slices.Contains([]string{"json", "yaml", "toml", "configparser"}, format)
}

// Serialize writes v in a format; JSON and YAML have no final newline. options may be nil.
func Serialize(format string, v any, options *value.Map) (string, error) {
	switch format {
	case "json":
		return writeJSON(v, options)
	case "yaml":
		return writeYAML(v, options)
	case "toml", "configparser":
		for name := range options.All() {
			return "", function.ArgumentNotAvailable(pyval.Str(name))
		}
		if format == "toml" {
			return writeTOML(v)
		}
		return writeConfig(v)
	}
	return "", notAvailable(format)
}

// Deserialize reads a format. filename is only used in errors.
func Deserialize(format string, data []byte, filename string) (any, error) {
	switch format {
	case "json":
		v, err := value.ParseJSON(data)
		if err != nil && filename != "" {
			err = fmt.Errorf("%s: %w", filename, err)
		}
		return v, err
	case "yaml":
		return yamldoc.Load(data, filename)
	case "toml":
		v, err := readTOML(data)
		return Displayable(v), err
	case "configparser":
		return readConfig(data)
	}
	return nil, notAvailable(format)
}

func notAvailable(format string) error {
	return fmt.Errorf("Serializer '%s' is not available; there are json, yaml, toml and configparser", format)
}

func writeJSON(v any, options *value.Map) (string, error) {
	var opts pyval.JSONOptions
	for name, option := range options.All() {
		switch pair, _ := option.([]any); {
		case name == "indent":
			opts.Indent, opts.Multiline = number(option), option != nil
		case name == "sort_keys":
			opts.SortKeys = pyval.Truthy(option)
		case name == "ensure_ascii":
			opts.ASCII = pyval.Truthy(option)
		case name == "separators" && len(pair) == 2:
			opts.ItemSeparator, opts.KeySeparator = pyval.Str(pair[0]), pyval.Str(pair[1])
		default:
			return "", function.ArgumentNotAvailable(pyval.Str(name))
		}
	}
	return pyval.JSON(v, opts)
}

func writeYAML(v any, options *value.Map) (string, error) {
	opts := yamldoc.DumpOptions{Layout: yamldoc.FlowLeaves, SortKeys: true, ASCII: true, Anchors: true}
	for name, option := range options.All() {
		switch name {
		case "default_flow_style":
			opts.Layout = yamldoc.LayoutFor(option)
		case "default_style":
			if style, _ := option.(string); style != "" {
				opts.ScalarStyle = style[0]
			}
		case "indent":
			opts.Indent = number(option)
		case "width":
			opts.Width = number(option)
		case "sort_keys":
			opts.SortKeys = pyval.Truthy(option)
		case "allow_unicode":
			opts.ASCII = !pyval.Truthy(option)
		case "explicit_start":
			opts.ExplicitStart = pyval.Truthy(option)
		case "explicit_end":
			opts.ExplicitEnd = pyval.Truthy(option)
		default:
			return "", function.ArgumentNotAvailable(pyval.Str(name))
		}
	}
	return strings.TrimSuffix(strings.TrimSuffix(yamldoc.Dump(v, opts), "\n"), "\n..."), nil
}

func number(option any) int {
	n, _ := option.(int64)
	return int(n)
}
