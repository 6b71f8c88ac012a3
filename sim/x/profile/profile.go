// Package profile says what a fleet looks like and what its work costs: the mix of its grains, and each function's
// duration, result size and failure rate.
//
// Like everything under x, it may change in any release.
package profile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Format is the version of the file format.
const Format = 1

// MaxResultSize bounds the results that a profile may ask for.
const MaxResultSize = 16 << 20

// Profile is a parsed file, laid over the default one. It never changes.
type Profile struct {
	// Salt is the release whose minion is imitated, such as 3006, or 0 to leave that to the fleet.
	Salt int
	// Grains are those of every minion.
	Grains    *value.Map
	Mixes     []Mix
	Functions map[string]Function
	// Startup is how long, in nanoseconds, a minion's daemon spends loading before and between its first requests.
	Startup Spread
	// Mine names the functions whose results a minion sends to the mine, besides those in its pillar.
	Mine []string
	// JobStart is how long, in nanoseconds, a minion takes to start a job whose function has no duration of its own.
	JobStart Spread
	// Beacons has, by module, the share of its intervals at which a beacon fires.
	Beacons map[string]float64
	// Minion holds options of Salt's minion. See Options.
	Minion *value.Map
}

// Mix deals one of its choices to each minion, independently of the other mixes.
type Mix struct {
	Name    string
	Choices []Choice
}

// Choice is the grains of a part of the fleet, whose share is Weight over the sum of its mix's weights.
type Choice struct {
	Weight float64
	Grains *value.Map
}

// Function is what one execution function costs.
type Function struct {
	// Duration is in nanoseconds, and Size in bytes.
	Duration, Size Spread
	// Fails is the share of calls that fail, from 0 to 1.
	Fails float64
	// Returns is the result of a function that virtual minions have no simulation of, or nil.
	Returns any
}

// StateRun is the entry that also serves state.highstate, state.sls and state.top, unless they have their own.
const StateRun = "state.apply"

// IsStateRun reports whether a function applies a state tree.
func IsStateRun(name string) bool {
	return name == StateRun || name == "state.highstate" || name == "state.sls" || name == "state.top"
}

// Function returns a function's entry.
func (p *Profile) Function(name string) (Function, bool) {
	entry, ok := p.Functions[name]
	if !ok && IsStateRun(name) {
		entry, ok = p.Functions[StateRun]
	}
	return entry, ok
}

// Default is the built-in profile that every other is laid over.
var Default = sync.OnceValue(func() *Profile {
	text, err := fs.ReadFile(fixtures.FS, "profiles/default.yaml")
	if err != nil {
		panic(err)
	}
	standard, err := parse("default.yaml", text, &Profile{})
	if err != nil {
		panic(err)
	}
	return standard
})

// InstantText is the built-in profile of minions that start and answer at once.
func InstantText() string {
	text, _ := fs.ReadFile(fixtures.FS, "profiles/instant.yaml") // It is embedded.
	return string(text)
}

// Parse reads a profile. The error has a line of the form "name:line: problem" for each mistake.
func Parse(name string, text []byte) (*Profile, error) { return parse(name, text, Default()) }

// Read returns the text of the file at a path, taken from dir if relative, or else of the built-in profile of that name.
func Read(nameOrPath, dir string) ([]byte, error) {
	location := nameOrPath
	if !filepath.IsAbs(location) {
		location = filepath.Join(dir, location)
	}
	text, err := readFile(location)
	if err == nil {
		return text, nil
	}
	if builtIn, missing := fs.ReadFile(fixtures.FS, "profiles/"+nameOrPath+".yaml"); missing == nil {
		return builtIn, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("profile %q is neither a file nor one of the built-in ones: %s", nameOrPath, strings.Join(Names(), ", "))
	}
	return nil, err
}

func readFile(location string) ([]byte, error) {
	file, err := os.Open(location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, document.MaxFileSize+1))
}

// Names lists the built-in profiles.
func Names() []string {
	names, _ := fs.Glob(fixtures.FS, "profiles/*.yaml") // The pattern is well formed.
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return names
}
