package abuse_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

const (
	healthyMinions = 3
	asAdmin        = `"eauth": "sharedsecret", "username": "admin", "password": "sesame"`
	apiPing        = `{"client": "local", "tgt": "healthy*", "fun": "test.ping", "timeout": 60, ` + asAdmin + `}`
)

// deployment is a master process with a few healthy minions. When the spec ends, every return that the master acknowledged
// to them must be in its job cache.
type deployment struct {
	*salttest.Master
	ctx         context.Context
	client      *localclient.Client
	master, api daemon
	apiAddress  string
	healthy     []*protocol.Client
	newcomers   int

	mu           sync.Mutex
	acknowledged map[string]map[string]any // job, then minion, then what it returned
	count        int
}

func deploy(kind, options string) *deployment {
	GinkgoHelper()
	apiPort := salttest.FreePorts(1)[0]
	s := &deployment{apiAddress: fmt.Sprint("127.0.0.1:", apiPort), acknowledged: map[string]map[string]any{}}
	s.Master = salttest.NewMaster(salttest.Go(), fmt.Sprintf(`
transport: %s
rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: true}
netapi_enable_clients: [local]
sharedsecret: sesame
external_auth: {sharedsecret: {admin: ['.*']}}
%s`, kind, apiPort, options)).Start()
	ctx, cancel := context.WithTimeout(context.Background(), 5*salttest.Patience)
	s.ctx, s.client = ctx, localclient.New(s.Config)
	var subscribers sync.WaitGroup
	DeferCleanup(func() {
		cancel()
		subscribers.Wait()
		s.client.Close()
		s.lostNothing()
	})
	for i := range healthyMinions {
		minion := s.minion(fmt.Sprint("healthy", i))
		s.healthy = append(s.healthy, minion)
		subscribers.Go(func() {
			_ = minion.Subscribe(ctx, protocol.Subscriber{Job: func(job *protocol.Job) { // ends with ctx
				if job.Matches(minion.ID(), nil, nil) {
					_ = s.deliver(ctx, minion, job.Result(true, 0)) // a ping counts these
				}
			}})
		})
	}
	s.awaitFleet()
	s.master = watch("master", must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(s.Config.PIDFile)))))))
	return s
}

func (s *deployment) startAPI() *deployment {
	GinkgoHelper()
	ctx, cancel := context.WithCancel(s.ctx)
	process := s.Install.Command(ctx, "salt-api", "-c", s.Dir)
	process.Stderr = GinkgoWriter
	Expect(process.Start()).To(Succeed())
	DeferCleanup(func() {
		cancel()
		_ = process.Wait() // it was killed
	})
	Eventually(s.post).WithArguments("/run", "application/json", strings.NewReader("")).Should(HavePrefix("400"))
	s.api = watch("API", process.Process.Pid)
	return s
}

// post returns the status and the body. Each call has a new connection.
func (s *deployment) post(path, contentType string, body io.Reader) (string, error) {
	client := http.Client{Timeout: salttest.Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post("http://"+s.apiAddress+path, contentType, body)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(text)), err
}

// applicant is a minion of whose key the master knows nothing.
func (s *deployment) applicant(id string) *protocol.Client {
	minion := must(protocol.New(protocol.Config{
		ID: id, Key: salttest.Key(), Master: s.Config.RequestAddress(), Transport: s.Config.Transport,
		Timing: protocol.Timing{Reconnect: 50 * time.Millisecond, ReconnectMax: 200 * time.Millisecond},
	}))
	context.AfterFunc(s.ctx, minion.Close)
	return minion
}

func (s *deployment) keys() *keystore.Store { return keystore.Open(s.Config.PKIDir) }

func (s *deployment) minion(id string) *protocol.Client {
	Expect(s.keys().Write(keystore.Accepted, id, salttest.Key().Public().PEM())).To(Succeed())
	return s.applicant(id)
}

// ask sends an envelope as it is, on a new connection.
func (s *deployment) ask(envelope any) (any, error) {
	requester := transport.NewRequester(transport.Endpoint{Kind: transport.Kind(s.Config.Transport), Address: s.Config.RequestAddress()}, 0)
	defer requester.Close()
	return requester.Request(s.ctx, envelope)
}

func (s *deployment) deliver(ctx context.Context, minion *protocol.Client, result protocol.Return) error {
	if err := minion.Return(ctx, result); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.acknowledged[result.JID] == nil {
		s.acknowledged[result.JID] = map[string]any{}
	}
	s.acknowledged[result.JID][minion.ID()] = result.Return
	s.count++
	return nil
}

func (s *deployment) acknowledgements() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

func (s *deployment) lostNothing() {
	jobs := jobcache.Open(s.Config.CacheDir, s.Config.HashType)
	for jid, sent := range s.acknowledged {
		stored := map[string]any{}
		for _, answer := range must(jobs.Returns(jid)) {
			stored[answer.Minion] = answer.Value
		}
		for id, result := range sent {
			Expect(reflect.DeepEqual(stored[id], result)).To(BeTrue(), "the acknowledged return of %s to job %s is not in the job cache", id, jid)
		}
	}
}

func (s *deployment) ping(timeout time.Duration) ([]localclient.Return, error) {
	return s.client.Run(s.ctx, localclient.Job{Target: "healthy*", Function: "test.ping", Timeout: timeout, GatherTimeout: time.Nanosecond})
}

func allAnswer() OmegaMatcher {
	return And(HaveLen(healthyMinions), HaveEach(HaveField("Silent", false)))
}

// awaitFleet pings until everyone has subscribed.
func (s *deployment) awaitFleet() {
	GinkgoHelper()
	timeout := 100 * time.Millisecond
	Eventually(func() ([]localclient.Return, error) {
		timeout = min(timeout*3/2, 5*time.Second)
		return s.ping(timeout)
	}).Should(allAnswer())
}

// serves demands that one ping reaches the whole fleet, through the API too, and that a new minion can join and return.
func (s *deployment) serves() {
	GinkgoHelper()
	Expect(s.ping(salttest.Patience)).To(allAnswer())
	s.newcomers++
	newcomer := s.minion(fmt.Sprint("newcomer", s.newcomers))
	defer newcomer.Close()
	Expect(s.deliver(s.ctx, newcomer, protocol.Return{JID: "joined", Return: "here"})).To(Succeed())
	if s.api.pid != 0 {
		Expect(s.post("/run", "application/json", strings.NewReader(apiPing))).To(
			MatchRegexp(`^200 {"return": \[{("healthy\d": true,? ?){%d}}\]}`, healthyMinions))
	}
}
