package master

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master/reactor"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// Parts replaces parts of the master. A nil field means the sound one.
// Each context ends when the master stops.
type Parts struct {
	// Dispatcher decides where and when requests run.
	Dispatcher func(context.Context, Services) Dispatcher
	// Events carries the master's own events to the bus.
	Events func(context.Context, Services) EventSink
	// FanOut copies events from the bus to the listeners on its socket.
	FanOut func(context.Context) eventbus.FanOut
	// Commands may replace the handlers of minions' requests, which it is given by name.
	Commands func(Services, map[string]Handler)
	// Reactions sets a configured reactor to work, and returns at once.
	Reactions func(context.Context, *reactor.Reactor, reactor.Actions)
	// NewCaller provides salt.client.Caller to Python runners.
	NewCaller pyhost.NewCaller
}

// Services is what a part may build on.
type Services struct {
	Config *config.Master
	Bus    *eventbus.Bus
	Jobs   *jobcache.Cache
	// Go starts a task that the master waits for as it stops.
	Go func(task func())
}

// Dispatcher runs the handling of requests.
type Dispatcher interface {
	// Dispatch is called by the goroutine that reads a connection.
	Dispatch(handle func())
}

// EventSink takes events on behalf of the request that ctx belongs to. Once Fire
// returns, the caller may change data.
type EventSink interface {
	Fire(ctx context.Context, tag string, data *value.Map) error
}

func (m *Master) assembleParts() {
	services := Services{Config: m.cfg, Bus: m.bus, Jobs: m.jobs, Go: m.tasks.Go}
	m.dispatcher = &elasticPool{tasks: &m.tasks}
	m.events = busSink{m.bus}
	if build := m.parts.Dispatcher; build != nil {
		m.dispatcher = build(m.life, services)
	}
	if build := m.parts.Events; build != nil {
		m.events = build(m.life, services)
	}
	m.handlers = m.minionHandlers()
	if replace := m.parts.Commands; replace != nil {
		replace(services, m.handlers)
	}
}

// busSink hands events straight to the bus, which waits for no listener.
type busSink struct{ bus *eventbus.Bus }

func (s busSink) Fire(_ context.Context, tag string, data *value.Map) error {
	return s.bus.Fire(tag, data)
}
