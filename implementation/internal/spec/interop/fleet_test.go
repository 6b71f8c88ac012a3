package interop_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

func clientConfig(site *salttest.Master, id string) protocol.Config {
	return protocol.Config{
		ID: id, Key: salttest.Key(), Master: site.Config.RequestAddress(), Transport: site.Config.Transport,
		Timing: protocol.Timing{AcceptanceWait: 50 * time.Millisecond, Reconnect: 50 * time.Millisecond, ReconnectMax: 500 * time.Millisecond},
		Logger: slog.New(slog.NewTextHandler(GinkgoWriter, nil)),
	}
}

func newClient(config protocol.Config) *protocol.Client {
	GinkgoHelper()
	client := must(protocol.New(config))
	DeferCleanup(client.Close)
	return client
}

func accept(site *salttest.Master, id string) {
	site.Accept(id)
}

// fleet is clients that answer every job aimed at them with their id.
type fleet struct {
	site                 *salttest.Master
	clients              []*protocol.Client
	connections, signIns atomic.Int64
}

type countedConn struct {
	net.Conn
	uncount func()
}

func (c countedConn) Close() error {
	c.uncount()
	return c.Conn.Close()
}

func (f *fleet) dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	f.connections.Add(1)
	return countedConn{Conn: conn, uncount: sync.OnceFunc(func() { f.connections.Add(-1) })}, nil
}

// startFleet returns once every client answers the master.
func startFleet(site *salttest.Master, prefix string, size int, adjust func(*protocol.Config)) *fleet {
	GinkgoHelper()
	f, shared := &fleet{site: site}, &protocol.Shared{}
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	DeferCleanup(func() {
		stop()
		running.Wait()
	})
	for i := range size {
		config := clientConfig(site, fmt.Sprint(prefix, i))
		config.Shared, config.MaxRequestConnections, config.Dial = shared, 1, f.dial
		config.Hooks.SignIn = func(_ time.Duration, err error) {
			if err == nil {
				f.signIns.Add(1)
			}
		}
		if adjust != nil {
			adjust(&config)
		}
		accept(site, config.ID)
		client := newClient(config)
		f.clients = append(f.clients, client)
		answer := func(job *protocol.Job) {
			if job.Matches(client.ID(), nil, nil) && job.Function() != "saltutil.find_job" {
				running.Go(func() { _ = client.Return(ctx, job.Result(client.ID(), 0)) }) // a lost return shows in answering
			}
		}
		running.Go(func() { _ = client.Subscribe(ctx, protocol.Subscriber{Job: answer}) })
	}
	Eventually(f.answering).WithArguments(prefix+"*", time.Second).Should(Equal(size), site.Log)
	return f
}

// answering publishes one job and counts those who return their own id.
func (f *fleet) answering(target string, patience time.Duration) (count int, err error) {
	client := localclient.New(f.site.Config)
	defer client.Close()
	returns, err := client.Run(context.Background(),
		localclient.Job{Target: target, Function: "test.ping", Timeout: patience, GatherTimeout: time.Nanosecond})
	for _, ret := range returns {
		if ret.Value == ret.Minion {
			count++
		}
	}
	return count, err
}

func expectPillar(ctx context.Context, client *protocol.Client) {
	GinkgoHelper()
	pillar := must(client.Pillar(ctx, protocol.PillarRequest{Grains: value.NewMap("id", client.ID(), "role", "web")}))
	Expect(pillar.At("owner")).To(Equal(client.ID() + " the web"))
}

func newSite(of install, options string) *salttest.Master {
	GinkgoHelper()
	site := salttest.NewMaster(of(), options)
	site.SkipWithoutTransport()
	if site.Config.Transport == "zeromq" {
		site.Write("master.d/pools.conf", "") // over ZeroMQ, Salt 3008 does not start without its worker pools
	}
	site.Write("pillar/top.sls", "base: {'*': [site]}")
	site.Write("pillar/site.sls", "owner: {{ grains['id'] }} the {{ grains['role'] }}")
	return site
}
