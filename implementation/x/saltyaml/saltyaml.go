// Package saltyaml reads and writes YAML as Salt does.
//
// Like everything under x, it may change in any release.
package saltyaml

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
)

// Load reads a document. filename is for error messages.
func Load(data []byte, filename string) (any, error) { return yamldoc.Load(data, filename) }

// Dump writes a value.
func Dump(v any) string { return yamldoc.Dump(v, yamldoc.DumpOptions{}) }

// Documents parses the first two documents of a text, with all the syntax that Salt allows.
func Documents(data []byte) ([]*yaml.Node, error) { return yamldoc.Documents(data) }

// Brief gives the line and the cause of an error of Load, without the text around it, which may be secret.
func Brief(err error) string {
	if problem := (*yamldoc.Error)(nil); errors.As(err, &problem) {
		return fmt.Sprintf("line %d: %s", problem.Line, problem.Problem)
	}
	return err.Error()
}
