package state

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
)

// modulesBehind names the execution modules whose work a built-in state module does. Salt's states
// call them, so turning such a module off must stop ours too, though they may do the work themselves.
func modulesBehind(stateModule string) []string {
	switch stateModule {
	case "test", "salt", "module", "cmd", "loop": // these do nothing but call functions, which may be refused one by one
		return nil
	case "archive":
		return []string{"archive", "file"}
	case "beacon":
		return []string{"beacons"}
	case "ssh_auth", "ssh_known_hosts":
		return []string{"ssh"}
	case "host":
		return []string{"hosts"}
	case "alias":
		return []string{"aliases"}
	case "pkgrepo":
		return []string{"pkg"}
	}
	if family, _, ok := strings.Cut(stateModule, "_"); ok { // postgres_user and the like
		return []string{family}
	}
	return []string{stateModule}
}

// sourceModules names the execution modules through which a state module fetches a source in Salt.
func sourceModules(stateModule string) []string {
	switch stateModule {
	case "archive", "cmd", "file", "pkg", "ssh_auth":
		return []string{"cp"}
	}
	return nil
}

// requireModules fails if the configuration turns off an execution module that a state function needs.
func (e *Engine) requireModules(name string, modules ...string) error {
	for _, module := range modules {
		if e.Env.Functions().Hides(module) {
			return &function.NotAvailableError{Name: name, Reason: fmt.Sprintf("it needs the execution module %s, and %s", module, function.Disabled)}
		}
	}
	return nil
}
