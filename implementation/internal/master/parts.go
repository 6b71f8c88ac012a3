package master

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master/reactor"
	"github.com/saltsim/saltsim/implementation/internal/minion"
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
	// Peers gathers the returns of jobs that minions publish.
	Peers func(context.Context, Services) PeerCollector
	// Reactions sets a configured reactor to work, and returns at once.
	Reactions func(context.Context, *reactor.Reactor, reactor.Actions)

	// Minion and Pyhost are for the runners that run within the master.
	Minion minion.Parts
	Pyhost pyhost.Parts
}

// Services is what a part may build on.
type Services struct {
	Config *config.Master
	Bus    *eventbus.Bus
	Jobs   *jobcache.Cache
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

// Publication is a published job and who is expected to answer.
type Publication struct {
	JID     string
	Minions []string
}

// PeerCollector stands between a minion that publishes and the job's returns.
type PeerCollector interface {
	// Publish starts a job with publish, for a minion that will wait up to timeout.
	Publish(ctx context.Context, timeout time.Duration, publish func() (Publication, error)) (Publication, error)
	// Returns gives the answers so far.
	Returns(jid string) ([]jobcache.Return, error)
}

func (m *Master) assembleParts() {
	services := Services{Config: m.cfg, Bus: m.bus, Jobs: m.jobs}
	m.dispatcher = &elasticPool{tasks: &m.tasks}
	m.events = busSink{m.bus}
	m.peers = cacheCollector{m.jobs}
	if build := m.parts.Dispatcher; build != nil {
		m.dispatcher = build(m.life, services)
	}
	if build := m.parts.Events; build != nil {
		m.events = build(m.life, services)
	}
	if build := m.parts.Peers; build != nil {
		m.peers = build(m.life, services)
	}
}

// busSink hands events straight to the bus, which waits for no listener.
type busSink struct{ bus *eventbus.Bus }

func (s busSink) Fire(_ context.Context, tag string, data *value.Map) error {
	return s.bus.Fire(tag, data)
}

// cacheCollector answers the publishing minion at once and lets it poll the job cache.
type cacheCollector struct{ *jobcache.Cache }

func (cacheCollector) Publish(_ context.Context, _ time.Duration, publish func() (Publication, error)) (Publication, error) {
	return publish()
}
