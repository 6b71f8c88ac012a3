package master_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

var _ = Describe("Nothing is lost", func() {
	var (
		ctx    context.Context
		site   *salttest.Master
		jobs   *jobcache.Cache
		client *localclient.Client
	)
	connect := func(id string) *protocol.Client {
		minion := must(protocol.New(protocol.Config{
			ID: id, Key: salttest.Key(), Master: site.Config.RequestAddress(),
			Timing: protocol.Timing{Reconnect: 50 * time.Millisecond, ReconnectMax: 200 * time.Millisecond},
		}))
		context.AfterFunc(ctx, minion.Close)
		return minion
	}
	BeforeEach(func() {
		var cancel func()
		ctx, cancel = context.WithTimeout(context.Background(), salttest.Patience)
		site = salttest.NewMaster(salttest.Go(), "auto_accept: True").Start()
		jobs, client = jobcache.Open(site.Config.CacheDir, "sha256"), localclient.New(site.Config)
		DeferCleanup(client.Close)
		DeferCleanup(cancel)
	})

	It("to kill -9 under load, and the fleet comes back unaided", func() {
		const fleet = 8
		var acknowledged sync.Map
		var count atomic.Int64
		var load sync.WaitGroup
		busy, stop := context.WithCancel(ctx)
		defer stop()
		for i := range fleet {
			minion := connect(fmt.Sprint("m", i))
			go minion.Subscribe(ctx, protocol.Subscriber{Job: func(job *protocol.Job) { //nolint:errcheck // ends with ctx
				_ = minion.Return(ctx, job.Result(true, 0)) // the ping below counts these
			}})
			load.Go(func() {
				for n := 0; busy.Err() == nil; n++ {
					jid := fmt.Sprint("job", n)
					if minion.Return(busy, protocol.Return{JID: jid, Return: strings.Repeat("x", 4096)}) == nil {
						acknowledged.Store([2]string{jid, minion.ID()}, true)
						count.Add(1)
					}
				}
			})
		}
		load.Go(func() { // so that key files are being written too
			for n := 0; busy.Err() == nil && n < 200; n++ {
				_ = connect(fmt.Sprint("new", n)).TrySignIn(busy) // fails while the master is down
			}
		})
		for range 2 {
			Eventually(count.Load).Should(BeNumerically(">", count.Load()+200))
			site.Stop(syscall.SIGKILL)
			site.Start()
		}
		stop()
		load.Wait()

		for entry := range acknowledged.Range {
			sent := entry.([2]string)
			Expect(jobs.Returns(sent[0])).To(ContainElement(HaveField("Minion", sent[1])), sent[0])
		}
		keys := keystore.Open(site.Config.PKIDir)
		for _, id := range must(keys.List(keystore.Accepted)) {
			Expect(wire.ParsePublicKey(must(keys.Read(keystore.Accepted, id)))).NotTo(BeNil())
		}
		ping := localclient.Job{Target: "m*", Function: "test.ping", Timeout: time.Second, GatherTimeout: time.Nanosecond}
		Eventually(client.Run).WithArguments(ctx, ping).Should(And(HaveLen(fleet), HaveEach(HaveField("Silent", false))))
	})

	It("to a disk that takes no more: requests fail, and work again once it does", func() {
		answer := protocol.Return{JID: "job", Return: strings.Repeat("x", 100)}
		ping := localclient.Job{Target: "*", Function: "test.ping"}
		before, during := connect("before"), connect("during")
		Expect(before.Return(ctx, answer)).To(Succeed())
		Expect(during.TrySignIn(ctx)).To(Succeed())

		site.LimitFiles(200)
		Expect(during.Return(ctx, answer)).NotTo(Succeed())
		Expect(connect("new").TrySignIn(ctx)).NotTo(Succeed())
		site.LimitFiles(10)
		Expect(client.Publish(ctx, ping)).Error().To(MatchError(ContainSubstring("cannot store the job")))
		Expect(before.Request(ctx, "_file_envs", nil)).To(ConsistOf("base"))

		site.LimitFiles(unix.RLIM_INFINITY)
		Expect(during.Return(ctx, answer)).To(Succeed())
		Expect(jobs.Returns("job")).To(HaveExactElements(HaveField("Minion", "before"), HaveField("Minion", "during")))
		Expect(connect("new").TrySignIn(ctx)).To(Succeed())
		Expect(client.Publish(ctx, ping)).To(HaveField("Minions", HaveLen(3)))
	})

	It("to a full disk when its sender never tries again, and a copy is not announced twice", func() {
		events := must(client.Events(ctx, "salt/job/"))
		defer events.Close()
		once, twice := connect("once"), connect("twice")
		Expect(errors.Join(once.TrySignIn(ctx), twice.TrySignIn(ctx))).To(Succeed())
		answer := protocol.Return{JID: "job", Return: "kept"}

		site.LimitFiles(1)
		for _, minion := range []*protocol.Client{once, twice, twice} {
			Expect(minion.Return(ctx, answer)).NotTo(Succeed())
		}
		for _, update := range []string{"data: {a: 1, b: 1}", "data: {b: 2}"} {
			Expect(once.Request(ctx, "_mine", fixture.YAMLMap(update))).Error().To(MatchError(protocol.ErrFailed))
		}
		must(once.Pillar(ctx, protocol.PillarRequest{Grains: fixture.YAMLMap("role: web")}))
		runner := must(client.Runner(ctx, "test.arg", function.Args{}, localclient.Credentials{}))
		site.LimitFiles(unix.RLIM_INFINITY)

		Eventually(jobs.Returns).WithArguments("job").Should(ConsistOf(HaveField("Minion", "once"), HaveField("Minion", "twice")))
		Eventually(jobs.Returns).WithArguments(runner.JID).Should(HaveLen(1))
		cache := minioncache.Open(site.Config.CacheDir)
		Eventually(cache.Mine).WithArguments("once").Should(is("{a: 1, b: 2}"))
		Eventually(func() any {
			data, _ := cache.Data("once")
			return data.Grains.At("role")
		}).Should(Equal("web"))
		Expect(twice.Return(ctx, answer)).To(Succeed())
		Expect(once.Return(ctx, protocol.Return{JID: "last", Return: true})).To(Succeed())
		for _, tag := range []string{"salt/job/job/ret/once", "salt/job/job/ret/twice", "salt/job/last/ret/once"} {
			Expect(events.Next(ctx)).To(HaveField("Tag", tag))
		}
	})
})
