// Package periodic holds the modules that manage a minion's periodic work: schedule and beacons.
//
// Under salt-call they act on the running daemon. With none running they act on the saved files.
package periodic

import (
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the functions of the two modules.
func Functions() []*execution.Func {
	return execution.PreferDaemon(append(scheduleFunctions(), beaconFunctions()...)...)
}

type nameArg struct {
	Name string `arg:"name,required"`
}

// changeArgs end the parameters of every function that changes something.
type changeArgs struct {
	Test bool `arg:"test,keyword"`
	// Salt takes any keyword here, and states pass on their own.
	Rest *value.Map `arg:"**kwargs"`
}

// An outcome is how these functions report, whether or not they succeed.
type outcome struct {
	Comment any        `salt:"comment"`
	Result  bool       `salt:"result"`
	Changes *value.Map `salt:"changes,omitempty"`
}

func succeeded(format string, args ...any) outcome {
	return outcome{Result: true, Comment: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) outcome {
	return outcome{Comment: fmt.Sprintf(format, args...)}
}

// verb returns "Enabled" or "Disabled", and the same in lower case.
func verb(enabled bool) (capital, lower string) {
	if enabled {
		return "Enabled", "enabled"
	}
	return "Disabled", "disabled"
}

func dump(heading string, entries *value.Map) string {
	return yamldoc.Dump(value.NewMap(heading, entries), yamldoc.DumpOptions{SortKeys: true})
}

// save writes entries where the next start reads them.
func save(env *execution.Env, file, heading string, entries *value.Map) (path string, err error) {
	path = env.Config().DropInPath(file)
	return path, atomicfile.Write(path, []byte(dump(heading, entries)), 0o600)
}

func inPillarOnly(section *execution.Section, name string) bool {
	return section.Entries(false, true).Has(name) && !section.Entries(true, false).Has(name)
}
