// Package release says which Salt saltgo answers as, and which build of saltgo this is.
package release

import (
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/value"
)

// SaltVersion is the Salt release whose behaviour saltgo follows, and reports to whatever asks.
const SaltVersion = "3007.8"

// libraries are the dependencies that decide what saltgo does on the wire and with users' files.
var libraries = []string{
	"github.com/dlclark/regexp2",
	"github.com/go-git/go-git/v5",
	"github.com/go-zeromq/zmq4",
	"github.com/vmihailenco/msgpack/v5",
	"go.yaml.in/yaml/v3",
}

// Saltgo returns the version of this build, or "devel" when Go recorded none.
func Saltgo() string {
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version
	}
	return "devel"
}

// Line returns what a tool prints for --version.
func Line(tool string) string {
	return fmt.Sprintf("%s %s (saltgo %s)", tool, SaltVersion, Saltgo())
}

// Information returns the sections of the versions report, each a map of name to version.
func Information() *value.Map {
	var system unix.Utsname
	_ = unix.Uname(&system) // fails only on a bad pointer
	return value.NewMap(
		"Salt Version", value.NewMap("Salt", SaltVersion, "saltgo", Saltgo()),
		"Go Version", value.NewMap("Go", runtime.Version()),
		"Dependency Versions", dependencies(),
		"System Versions", value.NewMap(
			"machine", unix.ByteSliceToString(system.Machine[:]),
			"release", unix.ByteSliceToString(system.Release[:]),
			"system", unix.ByteSliceToString(system.Sysname[:]),
		),
	)
}

func dependencies() *value.Map {
	versions := value.NewMap()
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return versions
	}
	for _, module := range build.Deps {
		if slices.Contains(libraries, module.Path) {
			unversioned := strings.TrimSuffix(strings.TrimSuffix(module.Path, "/v5"), "/v3")
			versions.Set(path.Base(unversioned), module.Version)
		}
	}
	return versions
}

// Report returns Information laid out as Salt's --versions-report is.
func Report() string {
	var report strings.Builder
	for title, section := range Information().All() {
		fmt.Fprintf(&report, "%s:\n", title)
		for name, version := range section.(*value.Map).All() {
			fmt.Fprintf(&report, "%14s: %s\n", name, version)
		}
		report.WriteString(" \n")
	}
	return strings.TrimSuffix(report.String(), "\n")
}
