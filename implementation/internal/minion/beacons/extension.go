package beacons

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// closeTimeout is how long an extension's close function may delay a shutdown.
const closeTimeout = time.Second

// An extension is a beacon written in Python.
type extension struct {
	host   Host
	module string
	config any
	polled bool
}

func extensionModules(host Host) []string {
	var modules []string
	for _, name := range host.Extensions() {
		if module, ok := strings.CutSuffix(name, ".beacon"); ok {
			modules = append(modules, module)
		}
	}
	return modules
}

func openExtension(ctx context.Context, host Host, d definition) (beacon, error) {
	verdict, err := host.CallExtension(ctx, d.Module+".validate", function.Positional(d.written))
	if err != nil && !function.IsNotAvailable(err) {
		return nil, err
	}
	if pair, ok := verdict.([]any); ok && len(pair) == 2 && !pyval.Truthy(pair[0]) {
		return nil, fmt.Errorf("%s", pyval.Str(pair[1]))
	}
	return &extension{host: host, module: d.Module, config: d.forExtension()}, nil
}

func (e *extension) poll(ctx context.Context) ([]*value.Map, error) {
	e.polled = true
	result, err := e.host.CallExtension(ctx, e.module+".beacon", function.Positional(e.config))
	if err != nil {
		return nil, err
	}
	items, isList := result.([]any)
	if !isList && result != nil {
		return nil, fmt.Errorf("a beacon must return a list, not %s", pyval.TypeName(result))
	}
	found := make([]*value.Map, len(items))
	for i, item := range items {
		var ok bool
		if found[i], ok = item.(*value.Map); !ok {
			return nil, fmt.Errorf("a beacon must return dictionaries, not %s", pyval.TypeName(item))
		}
	}
	return found, nil
}

func (e *extension) close(ctx context.Context) {
	if !e.polled {
		return
	}
	e.polled = false
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	_, err := e.host.CallExtension(ctx, e.module+".close", function.Positional(e.config))
	if err != nil && !function.IsNotAvailable(err) {
		slog.Warn("A beacon did not close", "beacon", e.module, "error", err)
	}
}
