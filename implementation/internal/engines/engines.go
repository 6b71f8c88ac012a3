// Package engines has the engines that Salt bundles and saltgo builds in, for masters and minions alike.
package engines

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/value"
)

// Host is the daemon that runs an engine.
type Host struct {
	ID string
	// Fire puts an event on the master's bus.
	Fire func(ctx context.Context, tag string, data *value.Map) error
}

// Builtin returns the engine of a name, or nil. An engine runs until its context ends or it fails.
func Builtin(name string) *function.Func[Host] {
	switch name {
	case "script":
		return function.New("script.start", "Run a command again and again, and fire the events that it prints.", runScript)
	case "webhook":
		return function.New("webhook.start", "Fire an event for each HTTP POST.", serveHooks)
	}
	return nil
}
