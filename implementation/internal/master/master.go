// Package master is the Salt master: it signs minions in, publishes jobs, takes
// their returns, and serves files, pillar and the commands of local tools.
//
// Every request runs on a goroutine of its own, and nothing waits for another
// request while it holds something that others need.
package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/files/mastertrees"
	"github.com/saltsim/saltsim/implementation/internal/master/cluster"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/master/reactor"
	"github.com/saltsim/saltsim/implementation/internal/master/runners"
	"github.com/saltsim/saltsim/implementation/internal/master/wheel"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/internal/store/returner"
	"github.com/saltsim/saltsim/implementation/value"
)

// stopGrace bounds how long a stopping master waits for work that it has cancelled.
const stopGrace = 5 * time.Second

// Master is one running master.
type Master struct {
	cfg   *config.Master
	parts Parts

	identity  *identity
	roster    *roster
	users     *localUsers
	eauth     *eauth.Service
	fleet     *minioncache.Fleet
	jobs      *jobcache.Cache
	trees     *mastertrees.Trees
	returners *returner.Feeds
	runners   *runners.Set
	wheel     *wheel.Wheel
	reactor   atomic.Pointer[reactor.Reactor] // nil unless it runs
	metrics   *metrics

	bus       *eventbus.Bus
	requests  *transport.RequestServer
	publisher *transport.Publisher
	channel   *channel
	cluster   *cluster.Member // nil outside one

	dispatcher Dispatcher
	events     EventSink

	handlers        map[string]Handler
	signIns         *gate
	pillarGate      *gate
	minionLimit     *minionLimit
	pendingKeyLimit pendingKeyLimit
	held            heldWrites

	// formerSyndics stand in for trusted_syndics where that is not set.
	formerSyndics []string

	// life ends when the master stops; tasks counts what must end with it.
	life    context.Context
	stop    context.CancelFunc
	tasks   sync.WaitGroup
	closers []func()
}

// Run serves until ctx ends.
func Run(ctx context.Context, cfg *config.Master, parts Parts) error {
	m, err := Start(ctx, cfg, parts)
	if err != nil {
		return err
	}
	<-ctx.Done()
	m.Close()
	return nil
}

// Start returns a master that is ready for minions and tools. It serves until
// Close; ctx bounds only the start. A port of 0 means any free one.
func Start(ctx context.Context, cfg *config.Master, parts Parts) (*Master, error) {
	if err := errors.Join(cfg.Unsafe(), eauth.New(cfg).Check()); err != nil {
		return nil, err
	}
	config.WarnOfUnimplemented(cfg.Unimplemented())
	m := &Master{
		cfg: cfg, parts: parts, eauth: eauth.New(cfg), fleet: minioncache.OpenFleet(cfg),
		jobs: jobcache.OpenFor(cfg), signIns: newGate(runtime.GOMAXPROCS(0)), minionLimit: newMinionLimit(),
		// More slots than cores, since external sources mostly wait.
		pillarGate: newGate(max(cfg.WorkerThreads, 4*runtime.GOMAXPROCS(0))),
	}
	m.life, m.stop = context.WithCancel(context.Background())
	for _, step := range []func(context.Context) error{m.openStores, m.openContent, m.listen, m.serve} {
		if err := step(ctx); err != nil {
			m.Close()
			return nil, err
		}
	}
	slog.Info("The master is ready", "transport", cfg.Transport,
		"requests", m.RequestAddress().String(), "publications", m.PublishAddress().String())
	return m, nil
}

// RequestAddress is the address of ret_port.
func (m *Master) RequestAddress() *net.TCPAddr { return m.requests.Addr() }

// PublishAddress is the address of publish_port.
func (m *Master) PublishAddress() *net.TCPAddr { return m.publisher.Addr() }

// Close stops the master and releases all that it holds.
func (m *Master) Close() {
	m.stop()
	stopped := make(chan struct{})
	go func() {
		m.tasks.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(stopGrace):
		slog.Warn("Stopping although some work has not ended", "waited", stopGrace)
	}
	for i := len(m.closers) - 1; i >= 0; i-- {
		m.closers[i]()
	}
	m.closers = nil
}

func (m *Master) onClose(release func()) { m.closers = append(m.closers, release) }

func (m *Master) openStores(context.Context) (err error) {
	err = errors.Join(
		os.MkdirAll(m.cfg.CacheDir, 0o755), os.MkdirAll(m.cfg.SockDir, 0o755),
		os.MkdirAll(filepath.Dir(m.cfg.PKIDir), 0o755), os.MkdirAll(filepath.Dir(m.cfg.SharedPKIDir()), 0o755),
	)
	if err == nil {
		err = errors.Join(m.fleet.Keys.Prepare(), m.jobs.Prepare(), os.MkdirAll(sessionDir(m.cfg), 0o700))
	}
	if err != nil {
		return err
	}
	admitOtherUsers(m.cfg)
	if m.identity, err = loadIdentity(m.cfg); err != nil {
		return err
	}
	m.roster = newRoster(m.cfg, m.fleet.Keys)
	accepted, _ := m.roster.accepted()
	setOpenFileLimit(m.cfg, len(accepted))
	m.loadFormerSyndics()
	m.users, err = loadLocalUsers(m.cfg)
	return err
}

func (m *Master) openContent(ctx context.Context) (err error) {
	if m.trees, err = mastertrees.Open(m.cfg); err != nil {
		return err
	}
	m.onClose(m.trees.Close)
	fire := func(ctx context.Context, tag string, data *value.Map) error { return m.events.Fire(ctx, tag, data) }
	m.wheel = wheel.New(m.cfg, fire)
	m.runners = runners.New(m.cfg, runners.Options{
		Fire: fire, Hold: m.holdReturn, Trees: m.trees, NewCaller: m.parts.NewCaller, Reactor: m.reactor.Load,
	})
	m.onClose(m.runners.Close)
	m.trees.OfferRunners(ownRunners{m}.Call)
	if m.returners, err = returner.OpenFeeds(ctx, m.cfg, m.trees.Extensions(pyhost.Returners)); err != nil {
		return err
	}
	m.onClose(m.returners.Close)
	m.onClose(m.held.close)
	return errors.Join(m.trees.CheckPillar(ctx), m.trees.CheckTops(ctx))
}

// listen binds the ports before the bus, so that a second master fails before it touches the first one's sockets.
func (m *Master) listen(context.Context) error {
	certificates, err := transport.ServerTLS(m.cfg.SSL)
	if err != nil {
		return err
	}
	connections := peer.NewConnectionLimit(1)
	port := func(number int) transport.ServerConfig {
		return transport.ServerConfig{ConnectionLimit: connections, Endpoint: transport.Endpoint{
			Kind: transport.Kind(m.cfg.Transport), TLS: certificates, KeepAlive: keepAlive(m.cfg),
			Address: net.JoinHostPort(m.cfg.Interface, strconv.Itoa(number)),
		}}
	}
	if m.requests, err = transport.ListenRequests(port(m.cfg.RetPort)); err != nil {
		return fmt.Errorf("cannot open ret_port: %w", err)
	}
	m.onClose(func() { _ = m.requests.Close() })
	m.publisher, err = transport.ListenPublish(transport.PublisherConfig{
		ServerConfig: port(m.cfg.PublishPort), Filtering: m.cfg.ZMQFiltering, OrderMasters: m.cfg.OrderMasters,
		Heartbeat:        time.Duration(m.cfg.HeartbeatMillis) * time.Millisecond,
		HeartbeatTimeout: time.Duration(m.cfg.HeartbeatTimeoutMillis) * time.Millisecond,
		Identify:         m.identifySubscriber,
		Known:            m.roster.has,
	})
	if err != nil {
		return fmt.Errorf("cannot open publish_port: %w", err)
	}
	m.onClose(func() { _ = m.publisher.Close() })

	if m.cfg.InCluster() {
		if m.cluster, err = cluster.Join(m.cfg, m.identity.own); err != nil {
			return err
		}
		m.onClose(m.cluster.Close)
	}
	bus := eventbus.Config{Address: eventbus.MasterAddress(m.cfg.SockDir), PubMode: 0o660, ListenerBytes: m.cfg.IPCWriteBuffer}
	bus.Framing = eventbus.Framing(m.cfg.IPCFraming)
	if m.cfg.IPCMode == "tcp" {
		bus.Address = eventbus.TCPAddress(m.cfg.EventPubPort, m.cfg.EventPullPort)
	}
	if m.returners.TakesEvents() || m.cluster != nil {
		bus.Observe = m.observe
	}
	if m.parts.FanOut != nil {
		bus.FanOut = m.parts.FanOut(m.life)
	}
	if m.bus, err = eventbus.Listen(bus); err != nil {
		return err
	}
	m.onClose(m.bus.Close)
	return nil
}

func keepAlive(cfg *config.Master) *net.KeepAliveConfig {
	return &net.KeepAliveConfig{
		Enable: cfg.TCPKeepAlive, Idle: cfg.TCPKeepAliveIdle, Interval: cfg.TCPKeepAliveInterval, Count: cfg.TCPKeepAliveCount,
	}
}

func (m *Master) serve(context.Context) error {
	var err error
	if m.channel, err = newChannel(m.cfg, m.identity.key, m.publisher); err != nil {
		return err
	}
	m.assembleParts()
	m.metrics = newMetrics(m.handlers)
	if err := errors.Join(m.startReactor(), m.startMetrics()); err != nil {
		return err
	}
	m.tasks.Go(func() { m.publisher.Serve(m.life) })
	m.tasks.Go(func() { m.requests.Serve(m.life, m.accept) })
	m.tasks.Go(func() { m.returners.Serve(m.life) })
	if m.cluster != nil {
		m.tasks.Go(func() { m.cluster.Serve(m.life, m.takeFromPeer) })
	}
	m.startMaintenance()
	m.startSchedule()
	m.tasks.Go(m.startEngines)
	return m.markRunning()
}

// markRunning creates the files by which Salt's tools tell that a master is up.
func (m *Master) markRunning() error {
	for _, name := range []string{"publish_pull.ipc", "workers.ipc"} {
		path := filepath.Join(m.cfg.SockDir, name)
		_ = os.Remove(path) // Salt leaves sockets of these names
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return err
		}
		m.onClose(func() { _ = os.Remove(path) })
	}
	return nil
}

// fire announces something. The work that it reports stands even if the event is lost.
func (m *Master) fire(ctx context.Context, tag string, data *value.Map) {
	if err := m.events.Fire(ctx, tag, data); err != nil && ctx.Err() == nil {
		slog.Warn("Cannot fire an event", "tag", tag, "error", err)
	}
}
