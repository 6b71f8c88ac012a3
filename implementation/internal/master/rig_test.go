package master_test

import (
	"context"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// rig is a master within this process, reached only through its ports, sockets and folders.
type rig struct {
	ctx     context.Context
	dir     string
	cfg     *config.Master
	master  *master.Master
	keys    *keystore.Store
	jobs    *jobcache.Cache
	events  *eventbus.Listener
	clients *transport.Requester
}

// configure writes files, and options in which $dir is the rig's folder.
func configure(options string, files ...string) *rig {
	GinkgoHelper()
	dir := fixture.Tree(fixture.TempDir(), append(files, "pki/master.pem", string(salttest.Key().PEM()))...)
	given := fixture.YAMLMap(strings.ReplaceAll(`{root_dir: $dir, pki_dir: pki, cachedir: cache, sock_dir: sock, interface: 127.0.0.1,
  ret_port: 0, publish_port: 0, file_roots: {base: [$dir/salt]}, pillar_roots: {base: [$dir/pillar]}}`, "$dir", dir))
	for name, setting := range fixture.YAMLMap("enable_fqdns_grains: False\n" + strings.ReplaceAll(options, "$dir", dir)).All() {
		given.Set(name, setting)
	}
	ctx, cancel := context.WithTimeout(context.Background(), salttest.Patience)
	DeferCleanup(cancel)
	cfg := must(config.NewMaster(given))
	return &rig{ctx: ctx, dir: dir, cfg: cfg, keys: keystore.Open(cfg.PKIDir), jobs: jobcache.Open(cfg.CacheDir, cfg.HashType)}
}

func start(options string, files ...string) *rig {
	GinkgoHelper()
	return configure(options, files...).start(master.Parts{})
}

func (r *rig) start(parts master.Parts) *rig {
	GinkgoHelper()
	r.master = must(master.Start(r.ctx, r.cfg, parts))
	DeferCleanup(r.master.Close)
	r.events = must(eventbus.Dial(r.ctx, localclient.BusAddress(r.cfg), ""))
	DeferCleanup(r.events.Close)
	r.clients = transport.NewRequester(transport.Endpoint{Kind: transport.Kind(r.cfg.Transport), Address: r.address()}, 0)
	DeferCleanup(r.clients.Close)
	// The listener is in place once it hears an event.
	Eventually(func() error {
		brief, cancel := context.WithTimeout(r.ctx, 20*time.Millisecond)
		defer cancel()
		Expect(eventbus.Fire(r.ctx, localclient.BusAddress(r.cfg), "ready", nil)).To(Succeed())
		_, err := r.events.Next(brief)
		return err
	}).Should(Succeed())
	return r
}

func (r *rig) address() string { return r.master.RequestAddress().String() }

// send sends an envelope as it is.
func (r *rig) send(envelope any) any {
	GinkgoHelper()
	return must(r.clients.Request(r.ctx, envelope))
}

// clear sends a clear command, written in YAML, in which $key is the administrator's key.
func (r *rig) clear(load string) any {
	GinkgoHelper()
	key := must(os.ReadFile(r.cfg.CacheDir + "/." + r.cfg.User + "_key"))
	return r.send(wire.ClearRequest(fixture.YAMLMap(strings.ReplaceAll(load, "$key", `"`+string(key)+`"`))))
}

// publish publishes as the administrator and returns the job id.
func (r *rig) publish(fields string) string {
	GinkgoHelper()
	reply := r.clear("{cmd: publish, key: $key, " + fields + "}")
	Expect(at(reply, "load", "jid")).To(BeAssignableToTypeOf(""), "%v", reply)
	return at(reply, "load", "jid").(string)
}

// eventsUntil returns the events up to the first whose tag ends in suffix, which is last.
func (r *rig) eventsUntil(suffix string) (seen []eventbus.Event) {
	GinkgoHelper()
	for {
		event := must(r.events.Next(r.ctx))
		seen = append(seen, event)
		if strings.HasSuffix(event.Tag, suffix) {
			return seen
		}
	}
}

func (r *rig) event(suffix string) *value.Map {
	GinkgoHelper()
	seen := r.eventsUntil(suffix)
	return seen[len(seen)-1].Data
}

// at walks into nested maps.
func at(v any, path ...string) any {
	for _, key := range path {
		entries, _ := v.(*value.Map)
		v = entries.At(key)
	}
	return v
}

// is matches a value that equals a YAML document, in the order of its keys too.
func is(document string) OmegaMatcher {
	show := func(v any) string { return value.NewMap("value", v).String() }
	return WithTransform(show, Equal(show(fixture.YAML(document))))
}

// minion is a protocol client.
type minion struct {
	*protocol.Client
	ctx context.Context
}

// applicant is a minion that has not signed in, and of whose key the master knows nothing.
func (r *rig) applicant(id string, adjust ...func(*protocol.Config)) *minion {
	GinkgoHelper()
	settings := protocol.Config{ID: id, Key: salttest.Key(), Master: r.address(), Transport: r.cfg.Transport}
	for _, change := range adjust {
		change(&settings)
	}
	client := must(protocol.New(settings))
	DeferCleanup(client.Close)
	return &minion{client, r.ctx}
}

func (r *rig) minion(id string, adjust ...func(*protocol.Config)) *minion {
	GinkgoHelper()
	Expect(r.keys.Write(keystore.Accepted, id, salttest.Key().Public().PEM())).To(Succeed())
	m := r.applicant(id, adjust...)
	Expect(m.TrySignIn(r.ctx)).To(Succeed())
	return m
}

func (m *minion) ask(cmd, fields string) any {
	GinkgoHelper()
	return must(m.Request(m.ctx, cmd, fixture.YAMLMap(fields)))
}

func (m *minion) pillar(grains string) *value.Map {
	GinkgoHelper()
	return must(m.Pillar(m.ctx, protocol.PillarRequest{Grains: fixture.YAMLMap(grains)}))
}

// listen subscribes a minion, which answers the jobs that match its id with that id.
func (r *rig) listen(m *minion) <-chan *protocol.Job {
	GinkgoHelper()
	jobs := make(chan *protocol.Job, 1000)
	ctx, cancel := context.WithCancel(r.ctx)
	DeferCleanup(cancel)
	go func() {
		_ = m.Subscribe(ctx, protocol.Subscriber{Job: func(job *protocol.Job) {
			if job.Matches(m.ID(), nil, nil) {
				jobs <- job
				_ = m.Return(ctx, job.Result(m.ID(), 0)) // a spec that needs the return waits for it
			}
		}})
	}()
	Eventually(func() any { return at(r.clear("{cmd: connected, key: $key}"), "minions", m.ID()) }).ShouldNot(BeNil())
	return jobs
}

func (r *rig) answered(jid string) func() []string {
	return func() (ids []string) {
		for _, answer := range must(r.jobs.Returns(jid)) {
			ids = append(ids, answer.Minion)
		}
		return ids
	}
}
