// Package output lays out results as Salt's outputters do.
package output

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/implementation/internal/config"
)

// Options are the settings that outputters read.
type Options struct {
	// Color turns on terminal colours.
	Color bool
	// Indent is --out-indent: nil for the outputter's default, negative for a single line.
	Indent *int
	// Retcode, when not zero, marks the result as a failure.
	Retcode int
	// Config is the tool's configuration with its flags applied, for options such as state_output.
	Config config.Output
}

// An outputter returns ErrShape for data that it has no layout for.
type outputter func(data any, options Options) (string, error)

// ErrShape says that an outputter has no layout for the data, which is then shown nested.
var ErrShape = errors.New("the data does not have the shape that this outputter shows")

func lookup(name string) outputter {
	switch name {
	case "", "nested", "grains":
		return nested
	case "highstate":
		return highstate
	case "json":
		return jsonText
	case "yaml":
		return yamlText
	case "txt", "text":
		return txt
	case "raw":
		return raw
	case "pprint":
		return pprint
	case "table":
		return table
	case "profile":
		return profile
	case "key":
		return keys
	case "no_return":
		return noReturn
	case "newline_values_only":
		return valuesOnly
	case "quiet":
		return quiet
	}
	return nil
}

// Exists reports whether name is an outputter.
func Exists(name string) bool { return lookup(name) != nil }

// Format lays out data with the named outputter, without a final newline. The empty name means nested.
func Format(name string, data any, options Options) (string, error) {
	format := lookup(name)
	if format == nil {
		return "", fmt.Errorf("the outputter %q is not available", name)
	}
	text, err := format(data, options)
	if errors.Is(err, ErrShape) {
		text, err = nested(data, options)
	}
	return strings.TrimRightFunc(text, unicode.IsSpace), err
}

// Harmless replaces the escape characters in a minion's text, unless strip_colors is off,
// so that a minion cannot drive the operator's terminal.
func (o Options) Harmless(text string) string {
	if o.Config.StripColors.Off {
		return text
	}
	return strings.ReplaceAll(text, "\x1b", "?")
}
