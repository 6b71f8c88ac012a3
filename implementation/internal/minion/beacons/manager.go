// Package beacons watches the machine and reports what it sees as events.
package beacons

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// shortestInterval keeps a tiny interval from becoming a busy loop.
const shortestInterval = 50 * time.Millisecond

// Event is one thing that a beacon has to tell.
type Event struct {
	Tag    string     `salt:"tag"`
	Data   *value.Map `salt:"data"`
	Beacon string     `salt:"beacon_name"`
	Error  string     `salt:"error,omitempty"`
}

// Host is what beacons need of their minion.
type Host interface {
	ID() string
	// Call runs an execution function.
	Call(ctx context.Context, name string, args function.Args) (any, error)
	// Extensions lists the functions of the beacons written in Python, such as "mine.beacon".
	Extensions() []string
	// CallExtension runs one of those.
	CallExtension(ctx context.Context, name string, args function.Args) (any, error)
	// Disabled lists the modules that the configuration turns off.
	Disabled() []string
	StateRunning() bool
	Emit(ctx context.Context, events []Event)
}

// A beacon is polled from one goroutine. Each map that it returns becomes an event, whose tag
// ends with the map's "tag" entry. It holds no resource until its first poll.
type beacon interface {
	poll(ctx context.Context) ([]*value.Map, error)
	close(ctx context.Context)
}

// Manager runs each configured beacon in a goroutine of its own, so a slow one delays nothing else.
type Manager struct {
	host            Host
	defaultInterval time.Duration
	changed         chan struct{}

	mu     sync.Mutex
	wanted *value.Map
}

// New returns a manager with no beacons. defaultInterval is the loop_interval option.
func New(host Host, defaultInterval time.Duration) *Manager {
	return &Manager{host: host, defaultInterval: defaultInterval, changed: make(chan struct{}, 1), wanted: value.NewMap()}
}

// Set replaces the configuration. Beacons whose configuration did not change carry on; those that
// could not start are tried again, since their module may have arrived.
func (m *Manager) Set(beacons *value.Map) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wanted = beacons
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// Available lists the modules that a beacon can use.
func (m *Manager) Available() []string {
	names := append(slices.Collect(maps.Keys(builtins())), extensionModules(m.host)...)
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(m.host.Disabled(), name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// Validate reports what is wrong with the configuration of one beacon.
func (m *Manager) Validate(ctx context.Context, name string, written any) error {
	d, err := parseDefinition(name, written)
	if err == nil {
		_, err = m.open(ctx, d)
	}
	return err
}

// ErrNoModule marks a beacon whose module does not exist.
var ErrNoModule = errors.New("is not available")

func (m *Manager) open(ctx context.Context, d definition) (beacon, error) {
	if slices.Contains(m.host.Disabled(), d.Module) {
		return nil, fmt.Errorf("Beacon %q %w: %s", d.Module, ErrNoModule, function.Disabled)
	}
	if slices.Contains(extensionModules(m.host), d.Module) {
		return openExtension(ctx, m.host, d)
	}
	if open, ok := builtins()[d.Module]; ok {
		return open(m.host, d)
	}
	return nil, fmt.Errorf("Beacon %q %w", d.Module, ErrNoModule)
}

// A watcher is the goroutine of one beacon.
type watcher struct {
	written any
	stop    context.CancelFunc
	failed  chan struct{} // closed if the beacon could not start
}

// Serve runs the beacons until ctx ends, and then waits for them.
func (m *Manager) Serve(ctx context.Context) {
	var goroutines sync.WaitGroup
	defer goroutines.Wait()
	watchers := map[string]watcher{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.changed:
		}
		wanted := m.enabled()
		for name, w := range watchers {
			if written, ok := wanted[name]; !ok || !pyval.Equal(written, w.written) || isClosed(w.failed) {
				w.stop()
				delete(watchers, name)
			}
		}
		for name, written := range wanted {
			if _, running := watchers[name]; running {
				continue
			}
			watching, stop := context.WithCancel(ctx)
			w := watcher{written: written, stop: stop, failed: make(chan struct{})}
			watchers[name] = w
			goroutines.Go(func() {
				if err := m.watch(watching, name, written); err != nil && watching.Err() == nil {
					close(w.failed)
					slog.Error("Unable to start a beacon", "beacon", name, "error", err)
				}
			})
		}
	}
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (m *Manager) enabled() map[string]any {
	m.mu.Lock()
	defer m.mu.Unlock()
	wanted := map[string]any{}
	for name, written := range m.wanted.All() {
		if name != "enabled" {
			wanted[pyval.Str(name)] = written
		} else if !pyval.Truthy(written) {
			return nil
		}
	}
	return wanted
}

func (m *Manager) watch(ctx context.Context, name string, written any) error {
	d, err := parseDefinition(name, written)
	if err != nil || !d.Enabled {
		return err
	}
	b, err := m.open(ctx, d)
	if err != nil {
		return err
	}
	defer b.close(ctx)

	ticks := time.NewTicker(max(cmp.Or(d.Interval, m.defaultInterval), shortestInterval))
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
		if d.DisableDuringStateRun && m.host.StateRunning() {
			b.close(ctx) // so that what the state run changes is never reported
			continue
		}
		found, err := b.poll(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if events := m.events(d, found, err); len(events) > 0 {
			m.host.Emit(ctx, events)
		}
		if d.RunOnce && err == nil {
			return nil
		}
	}
}

func (m *Manager) events(d definition, found []*value.Map, failure error) []Event {
	prefix := "salt/beacon/" + m.host.ID() + "/" + d.name + "/"
	if failure != nil {
		slog.Error("A beacon failed", "beacon", d.name, "error", failure)
		return []Event{{Tag: prefix, Data: value.NewMap(), Beacon: d.Module, Error: failure.Error()}}
	}
	events := make([]Event, len(found))
	for i, data := range found {
		events[i] = Event{Tag: prefix, Data: data, Beacon: d.Module}
		if suffix, ok := data.Get("tag"); ok {
			events[i].Tag += pyval.Str(suffix)
			data.Delete("tag")
		}
		if !data.Has("id") {
			data.Set("id", m.host.ID())
		}
	}
	return events
}
