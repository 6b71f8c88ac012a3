package grains

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
)

// describePython prints the version and the module path, after the executable.
const describePython = "import sys;print(sys.executable,*sys.version_info,*sys.path[1:],sep='\\n')"

// addPython describes the system's Python 3, where Salt describes its own. Formulas choose package names by the
// version, so without a Python that is the one that Salt ships, and commands built on the executable fail as not found.
func (c collection) addPython(ctx context.Context, cacheDir string) {
	lines := askPython(ctx, filepath.Join(cacheDir, "python_grains"))
	const versionParts = 5
	if len(lines) <= versionParts {
		lines = strings.Fields("python3 3 10 0 final 0")
	}
	version := make([]any, versionParts)
	for i, part := range lines[1 : 1+versionParts] {
		version[i] = yamldoc.Scalar(part)
	}
	c.set("pythonexecutable", lines[0])
	c.set("pythonversion", version)
	c.set("pythonpath", lines[1+versionParts:])
}

// askPython keeps the answer until the executable changes, since starting Python takes longer than all of salt-call.
func askPython(ctx context.Context, cache string) []string {
	python := cmp.Or(subprocess.Which("/usr/bin/python3"), subprocess.Which("python3"))
	info, err := os.Stat(python)
	if err != nil {
		return nil
	}
	stamp := fmt.Sprintln(python, info.Size(), info.ModTime().UnixNano())
	answer, known := strings.CutPrefix(hostinfo.Text(cache), stamp)
	if !known {
		result, err := subprocess.Run(ctx, subprocess.Command{Argv: []string{python, "-ESc", describePython}, Timeout: 30 * time.Second})
		if err != nil || result.Code != 0 {
			return nil
		}
		answer = strings.TrimSpace(string(result.Stdout))
		if os.MkdirAll(filepath.Dir(cache), 0o755) == nil {
			_ = atomicfile.Write(cache, []byte(stamp+answer), 0o600) // at worst it is asked again
		}
	}
	return strings.Split(answer, "\n")
}
