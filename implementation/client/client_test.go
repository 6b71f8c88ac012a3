package client_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

func TestMain(m *testing.M) { salttest.Main(m) }

func TestClient(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(salttest.Patience)
	RunSpecs(t, "client")
}

func open(path string) *client.Client {
	GinkgoHelper()
	salt, err := client.Open(path)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(salt.Close)
	return salt
}

func answering(minion string, result any) OmegaMatcher {
	return And(HaveField("Minion", minion), HaveField("Value", Equal(result)), HaveField("Silent", false))
}

var ping = client.Job{Target: "web1", Function: "test.ping"}

const masterOptions = `
timeout: 60
sharedsecret: letmein
external_auth: {sharedsecret: {ada: [test.ping]}}
transport: `

var _ = DescribeTableSubtree("Client", Ordered, ContinueOnFailure, func(install func() salttest.Install, transport string) {
	var site *salttest.Master
	var web *salttest.Minion
	var salt *client.Client

	BeforeAll(func() {
		site = salttest.NewMaster(install(), masterOptions+transport).Start()
		web = site.AddMinion(install(), "web1", "").Start()
		salt = open(site.ConfigFile)
	})

	// This is Salt's pull request 34456, where building a Caller inside a request handler failed.
	It("serves a web application whose handlers use it, and build Callers, concurrently", func(ctx SpecContext) {
		application := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer GinkgoRecover()
			caller, err := client.NewCaller(r.Context(), web.ConfigFile)
			Expect(err).NotTo(HaveOccurred())
			defer caller.Close()
			for remote, err := range salt.Stream(r.Context(), client.Job{Target: "web1", Function: "test.echo", Args: []any{r.URL.Path}}) {
				Expect(err).NotTo(HaveOccurred())
				local, err := caller.Call(r.Context(), "test.echo", client.Keywords{"text": remote.Value})
				Expect(err).NotTo(HaveOccurred())
				Expect(salt.Run(r.Context(), ping)).To(ConsistOf(answering("web1", true)))
				fmt.Fprint(w, local)
			}
		}))
		defer application.Close()
		var visitors errgroup.Group
		for visitor := range 6 {
			visitors.Go(func() error {
				path := fmt.Sprint("/visitor", visitor)
				response, err := http.Get(application.URL + path)
				if err != nil {
					return err
				}
				defer response.Body.Close()
				if body, _ := io.ReadAll(response.Body); string(body) != path {
					return fmt.Errorf("%s got %q", path, body)
				}
				return nil
			})
		}
		Expect(visitors.Wait()).To(Succeed())
	}, SpecTimeout(salttest.Patience))

	It("waits past its timeout for a minion that says it is still at work", func(ctx SpecContext) {
		events, err := salt.Events(ctx, "salt/job/")
		Expect(err).NotTo(HaveOccurred())
		defer events.Close()
		gate := filepath.Join(site.Dir, "gate")
		answers := make(chan []client.Return, 1)
		go func() {
			job := client.Job{Target: "web1", Function: "cmd.shell", Timeout: time.Millisecond,
				Args: []any{"until [ -e " + gate + " ]; do sleep 0.05; done; echo through"}}
			gathered, _ := salt.Run(ctx, job)
			answers <- gathered
		}()
		for asked := false; !asked; {
			event, err := events.Next(ctx)
			Expect(err).NotTo(HaveOccurred())
			asked = event.Data.At("fun") == "saltutil.find_job" && event.Data.Has("return")
		}
		site.Write("gate", "")
		Eventually(answers).Should(Receive(ConsistOf(answering("web1", "through"))))
	}, SpecTimeout(salttest.Patience))

	It("catches up from the job cache when it has fallen off the event bus", func(ctx SpecContext) {
		// This client's bus delivers nothing, and hangs up once the return is in the cache.
		text, err := os.ReadFile(site.ConfigFile)
		Expect(err).NotTo(HaveOccurred())
		deaf := open(site.Write("deaf/master", strings.Replace(string(text), site.Dir+"/sock", site.Dir+"/deaf", 1)))
		bus, err := net.Listen("unix", site.Dir+"/deaf/master_event_pub.ipc")
		Expect(err).NotTo(HaveOccurred())
		defer bus.Close()
		events, err := salt.Events(ctx, "salt/job/")
		Expect(err).NotTo(HaveOccurred())
		defer events.Close()

		answers := make(chan []client.Return, 1)
		go func() {
			gathered, _ := deaf.Run(ctx, client.Job{Target: "web1", Function: "test.echo", Args: []any{"missed"}, Timeout: time.Hour})
			answers <- gathered
		}()
		connection, err := bus.Accept()
		Expect(err).NotTo(HaveOccurred())
		var event client.Event
		for event.Data.At("return") != "missed" {
			event, err = events.Next(ctx)
			Expect(err).NotTo(HaveOccurred())
		}
		Eventually(func() (any, error) { return salt.Runner(ctx, "jobs.lookup_jid", event.Data.At("jid")) }).Should(HaveField("Len()", 1))
		Expect(answers).NotTo(Receive())
		connection.Close()
		Eventually(answers).Should(Receive(ConsistOf(answering("web1", "missed"))))
	}, SpecTimeout(salttest.Patience))

	It("runs runners and wheel functions", func(ctx SpecContext) {
		Expect(salt.Runner(ctx, "test.arg", 1, client.Keywords{"a": "b"})).To(
			Equal(value.NewMap("args", []any{1}, "kwargs", value.NewMap("a", "b"))))
		Expect(salt.Wheel(ctx, "key.list", "accepted")).To(Equal(value.NewMap("minions", []any{"web1"})))
		result, err := salt.Runner(ctx, "error.error", "SaltRunnerError", "on purpose")
		Expect(err).To(MatchError(client.ErrFailed))
		Expect(result).To(ContainSubstring("on purpose"))
	})

	It("fires events that it can read back", func(ctx SpecContext) {
		events, err := salt.Events(ctx, "app/")
		Expect(err).NotTo(HaveOccurred())
		defer events.Close()
		Expect(salt.Fire(ctx, "app/deployed", map[string]int{"build": 7})).To(Succeed())
		event, err := events.Next(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(event.Data.At("build")).To(Equal(int64(7)))
	}, SpecTimeout(salttest.Patience))

	It("acts with others' credentials alone, never falling back on its own key", func(ctx SpecContext) {
		token, err := salt.Login(ctx, "sharedsecret", "ada", "letmein")
		Expect(err).NotTo(HaveOccurred())
		Expect(salt.As(token).Run(ctx, ping)).To(ConsistOf(answering("web1", true)))
		Expect(salt.As(token).Run(ctx, client.Job{Target: "web1", Function: "test.version"})).Error().To(MatchError(client.ErrRefused))
		Expect(salt.As(token).Runner(ctx, "test.arg")).Error().To(MatchError(client.ErrRefused))
		Expect(salt.As(token).Fire(ctx, "app/deployed", nil)).To(MatchError(client.ErrRefused))
		Expect(salt.As(token).Close()).To(Succeed())
		Expect(salt.Run(ctx, ping)).To(HaveLen(1))
		Expect(salt.Login(ctx, "sharedsecret", "ada", "wrong")).Error().To(MatchError(client.ErrRefused))
		for _, bad := range []client.Credentials{{}, {Username: "ada"}, {Token: "0123"}, {Eauth: "sharedsecret", Username: "ada", Password: "wrong"}} {
			Expect(salt.As(bad).Publish(ctx, ping)).Error().To(MatchError(client.ErrRefused), "%v", bad)
		}
	})

	It("tells a target that names nobody from a master that is down", func(ctx SpecContext) {
		Expect(salt.Run(ctx, client.Job{Target: "nobody", Function: "test.ping"})).Error().To(MatchError(client.ErrNoMinions))
		site.Stop(syscall.SIGKILL)
		Eventually(func() error { _, err := salt.Publish(ctx, ping); return err }).Should(MatchError(client.ErrMasterDown))
	})
},
	Entry("with saltgo over ZeroMQ", salttest.Go, "zeromq"),
	Entry("with saltgo over TCP", salttest.Go, "tcp"),
	Entry("with Salt over ZeroMQ", Label("real-salt"), salttest.Real, "zeromq"),
	Entry("with Salt over TCP", Label("real-salt"), salttest.Real, "tcp"),
)

var _ = Describe("Client under a master of masters", Ordered, ContinueOnFailure, func() {
	var salt *client.Client

	BeforeAll(func() {
		site := salttest.NewMaster(salttest.Go(), "order_masters: True\nsyndic_wait: 0\ntimeout: 60\ngather_job_timeout: 3").Start()
		site.AddMinion(salttest.Go(), "web1", "").Start()
		salt = open(site.ConfigFile)
	})

	// behindSyndic runs a job for minions that the master does not know, and plays their syndic: it announces
	// them under a tag that starts with announcement, and fires a return for each, with a pause before it.
	behindSyndic := func(ctx context.Context, announcement string, minions []string, pause, timeout time.Duration) ([]client.Return, error) {
		events, err := salt.Events(ctx, "salt/job/")
		Expect(err).NotTo(HaveOccurred())
		defer events.Close()
		var syndic sync.WaitGroup
		defer syndic.Wait()
		syndic.Go(func() {
			defer GinkgoRecover()
			published, err := events.Next(ctx)
			Expect(err).NotTo(HaveOccurred())
			jid := published.Data.At("jid").(string)
			Expect(salt.Fire(ctx, announcement+jid, client.Keywords{"minions": minions})).To(Succeed())
			for _, id := range minions {
				time.Sleep(pause)
				Expect(salt.Fire(ctx, "salt/job/"+jid+"/ret/"+id, client.Keywords{"id": id, "return": true})).To(Succeed())
			}
		})
		return salt.Run(ctx, client.Job{Target: "far*", Function: "test.ping", Timeout: timeout})
	}

	It("waits for the minions that a syndic announces, and counts each once", func(ctx SpecContext) {
		Expect(behindSyndic(ctx, "syndic/lower/salt/job/", []string{"far1", "far1", "far2"}, 0, 0)).To(
			HaveExactElements(answering("far1", true), answering("far2", true)))
	}, SpecTimeout(salttest.Patience))

	// None of these minions answers find_job, and together they take longer than the timeout and gather_job_timeout.
	It("does not give up on minions while returns are still coming", func(ctx SpecContext) {
		far := make([]string, 40)
		for i := range far {
			far[i] = fmt.Sprint("far", i)
		}
		Expect(behindSyndic(ctx, "syndic/lower/", far, 200*time.Millisecond, 3*time.Second)).To(
			And(HaveLen(len(far)), HaveEach(HaveField("Silent", false))))
	}, SpecTimeout(salttest.Patience))

	// This is Salt's issue 40245, where each job sent under order_masters kept its event connection.
	It("keeps no descriptor after jobs that were sent, collected or abandoned", func(ctx SpecContext) {
		opened := salttest.WatchDescriptors()
		for range 10 {
			Expect(salt.Publish(ctx, ping)).To(HaveField("Minions", ConsistOf("web1")))
			Expect(salt.Run(ctx, ping)).To(HaveLen(1))
			for _, err := range salt.Stream(ctx, ping) {
				Expect(err).NotTo(HaveOccurred())
				break
			}
		}
		// The client may have replaced its one connection for requests.
		Eventually(opened).Should(BeNumerically("<=", 1))
	})

	It("stops waiting when its context ends, and when it is closed", func(ctx SpecContext) {
		slow := client.Job{Target: "web1", Function: "test.sleep", Args: []any{600}}
		brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		Expect(salt.Run(brief, slow)).Error().To(MatchError(context.DeadlineExceeded))
		time.AfterFunc(50*time.Millisecond, func() { salt.Close() })
		Expect(salt.Run(ctx, slow)).Error().To(MatchError(ContainSubstring("closed")))
	}, SpecTimeout(salttest.Patience))
})

var _ = It("gives up on a master that never answers, even under a context without a deadline", func() {
	site := salttest.NewMaster(salttest.Go(), "transport: tcp\ntimeout: 1")
	site.Write("cache/."+site.Config.User+"_key", "key")
	wedged, err := net.Listen("tcp", site.Config.RequestAddress())
	Expect(err).NotTo(HaveOccurred())
	defer wedged.Close()
	Expect(open(site.ConfigFile).Publish(context.Background(), ping)).Error().To(MatchError(client.ErrNoReply))
})

var _ = It("refuses a configuration file that is not there", func() {
	Expect(client.Open("/no/such/master")).Error().To(MatchError(os.ErrNotExist))
})
