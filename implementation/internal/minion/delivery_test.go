package minion_test

import (
	"fmt"
	"io"
	"net"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
)

// The states of a relay.
const (
	passing = iota
	resetting
	swallowing
)

// A relay stands before a master's request port. While it is broken it counts the writes that it spoils.
type relay struct {
	port           int
	state, spoiled atomic.Int64
}

func startRelay(master string) *relay {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r := &relay{port: listener.Addr().(*net.TCPAddr).Port}
	DeferCleanup(listener.Close)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(near, master)
		}
	}()
	return r
}

func (r *relay) serve(near net.Conn, master string) {
	defer near.Close()
	far, err := net.Dial("tcp", master)
	if err != nil {
		return
	}
	defer far.Close()
	go io.Copy(near, far) //nolint:errcheck // ends when either side closes
	for chunk := make([]byte, 1<<16); ; {
		n, err := near.Read(chunk)
		state := r.state.Load()
		if err == nil && state != passing {
			r.spoiled.Add(1)
		}
		if err != nil || state == resetting {
			return
		}
		if state == passing {
			_, _ = far.Write(chunk[:n]) // the minion finds out
		}
	}
}

var _ = Describe("A minion's return", func() {
	const quick = "return_retry_timer: 1\nreturn_retry_timer_max: 1\n"
	stored := func(site master, jid string) func() ([]jobcache.Return, error) {
		return func() ([]jobcache.Return, error) { return jobcache.Open(site.Config.CacheDir, "sha256").Returns(jid) }
	}

	// Over TCP nothing precedes a request, so each attempt seems to have reached the master.
	DescribeTable("arrives after an outage that spoils more attempts than return_retry_tries", func(outage int) {
		site := startMaster(salttest.Go(), "transport: tcp")
		link := startRelay(site.Config.RequestAddress())
		site.AddMinion(salttest.Go(), "web", fmt.Sprintf("%smine_enabled: false\nmaster_port: %d", quick, link.port)).Start()
		link.state.Store(int64(outage))
		jid := site.publish("web", "test.echo", "late")
		Eventually(link.spoiled.Load).Should(BeNumerically(">", 4))
		link.state.Store(passing)
		Eventually(stored(site, jid), "20s").Should(ConsistOf(HaveField("Value", "late")))
	}, Entry("by resets", resetting), Entry("by silence", swallowing))

	It("is given up, with an error, after return_retry_tries copies without an answer", func() {
		site := startMaster(salttest.Go(), "transport: tcp")
		link := startRelay(site.Config.RequestAddress())
		options := fmt.Sprintf("%sreturn_retry_tries: 1\nrequest_channel_timeout: 2\nmine_enabled: false\nmaster_port: %d", quick, link.port)
		web := site.AddMinion(salttest.Go(), "web", options).Start()
		link.state.Store(swallowing)
		site.publish("web", "test.ping")
		Eventually(web.Log, "20s").Should(ContainSubstring("A result did not reach the master"))
	})

	It("is sent again, as is the mine, once the master's disk has room", func() {
		site := startMaster(salttest.Go(), "")
		options := quick + "mine_functions: {test.echo: [mined]}\nstartup_states: sls\nsls_list: [none]"
		web := site.AddMinion(salttest.Go(), "web", "").Start()
		web.Stop(unix.SIGTERM)
		web.Write("minion.d/more.conf", options)
		next := site.listen("salt/job/")
		site.LimitFiles(1)
		Expect(web.Run("salt-call", "--no-return-event", "mine.send", "test.ping")).
			To(And(HaveField("Status", 1), HaveField("Stderr", ContainSubstring("the master failed to handle it"))))
		web.Launch()
		Eventually(web.Log).Should(MatchRegexp("(?s)(The master did not store the mine.*){2}"))
		site.LimitFiles(unix.RLIM_INFINITY)

		Expect(next().Data.At("fun")).To(Equal("state.sls"))
		Eventually(func() any { return minioncache.Open(site.Config.CacheDir).Mine("web").At("test.echo") }).Should(Equal("mined"))
	})

	It("is not called delivered when the master demands a signature", func() {
		site := startMaster(salttest.Go(), "require_minion_sign_messages: true")
		web := site.AddMinion(salttest.Go(), "web", "")
		Expect(web.Run("salt-call", "test.ping").Stderr).To(ContainSubstring("require_minion_sign_messages"))
		Expect(hostinfo.Text(web.Dir + "/var/log/salt/minion")).To(ContainSubstring("A result did not reach the master"))
	})
})
