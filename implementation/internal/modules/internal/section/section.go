// Package section holds what the schedule and beacons modules share: each edits one section of a running minion's configuration.
package section

import (
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/value"
)

// NameArg names one entry.
type NameArg struct {
	Name string `arg:"name,required"`
}

// ChangeArgs end the parameters of every function that changes something.
type ChangeArgs struct {
	Test bool `arg:"test,keyword"`
	// Salt takes any keyword here, and states pass on their own.
	Rest *value.Map `arg:"**kwargs"`
}

// An Outcome is how these functions report, whether or not they succeed.
type Outcome struct {
	Comment any        `salt:"comment"`
	Result  bool       `salt:"result"`
	Changes *value.Map `salt:"changes,omitempty"`
}

// Succeeded is a success with a formatted comment.
func Succeeded(format string, args ...any) Outcome {
	return Outcome{Result: true, Comment: fmt.Sprintf(format, args...)}
}

// Failed is a failure with a formatted comment.
func Failed(format string, args ...any) Outcome {
	return Outcome{Comment: fmt.Sprintf(format, args...)}
}

// Verb returns "Enabled" or "Disabled", and the same in lower case.
func Verb(enabled bool) (capital, lower string) {
	if enabled {
		return "Enabled", "enabled"
	}
	return "Disabled", "disabled"
}

// Dump writes entries as YAML under a heading.
func Dump(heading string, entries *value.Map) string {
	return yamldoc.Dump(value.NewMap(heading, entries), yamldoc.DumpOptions{SortKeys: true})
}

// Save writes entries where the next start reads them.
func Save(env *execution.Env, file, heading string, entries *value.Map) (path string, err error) {
	path = env.Config().DropInPath(file)
	return path, atomicfile.Write(path, []byte(Dump(heading, entries)), 0o600)
}

// InPillarOnly reports whether an entry comes from pillar alone, and so cannot be changed here.
func InPillarOnly(s *execution.Section, name string) bool {
	return s.Entries(false, true).Has(name) && !s.Entries(true, false).Has(name)
}
