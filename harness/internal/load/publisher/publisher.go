// Package publisher publishes jobs to virtual minions and notes when their returns reach the one who asked, either as
// the salt command does, through the master's config folder, or through salt-api. Of a return it keeps only the error.
package publisher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/pace"
)

const relistenPause = 200 * time.Millisecond

// The clients of salt-api that publish a job.
const (
	waitingClient = "local"
	asyncClient   = "local_async"
)

// Access is the ways to reach a master. Either may be missing.
type Access struct {
	ConfigDir string
	API       saltapi.Account
}

// CanPublish reports whether there is any.
func (a Access) CanPublish() bool { return a.ConfigDir != "" || a.API.URL != "" }

// Config describes a Publisher.
type Config struct {
	Access
	// Prefix starts the id of every minion that a job may be for.
	Prefix string
	// IDs are the fleet's, in place of a prefix, if it imitates a user's site.
	IDs []string
	// Clients are those that the jobs will name.
	Clients []string
	// LongestTimeout is that of any job.
	LongestTimeout time.Duration
}

// Job is a function for some of the fleet.
type Job struct {
	Function string
	Args     []json.RawMessage
	// Minions are the numbers of those that must answer. With Everyone the job's target is the fleet's glob.
	Minions  []int
	Everyone bool
	// Client is local or local_async for salt-api. Without one, the config folder comes first.
	Client string
	// Async leaves late minions alone, as a job that names its client does.
	Async   bool
	Timeout time.Duration
}

// Answers is what came of a job. Its times count back from the end of the call, so that they need no shared clock.
type Answers struct {
	// JID is empty if the job was not published.
	JID     string
	Failure string
	// Published is set if publishing was a request of its own.
	Published    bool
	PublishedAgo time.Duration
	Returns      []Return
	// Polled is how many times a late minion was asked whether it still ran the job.
	Polled int
}

// Return is the first return of one minion.
type Return struct {
	Minion int
	Ago    time.Duration
	// Error says what went wrong, if the return reports that something did.
	Error string
}

// target is text for a glob, and ids for a list.
type target struct {
	glob string
	ids  []string
}

// route is one way to the master and back.
type route interface {
	publish(ctx context.Context, to target, job Job) (jid string, err error)
	// listen calls open once returns can arrive, and then receive for each, until it fails.
	listen(ctx context.Context, open func(), receive func(jid, id string, data *value.Map)) error
	wheel(ctx context.Context, function string, match any) (Keys, error)
}

// Publisher is safe for concurrent use.
type Publisher struct {
	prefix string
	names  fleet.Names
	folder *folder
	api    *api
	// ledgers are by client, since a return may arrive by each route.
	ledgers map[string]*ledger

	stop      func()
	listeners sync.WaitGroup
}

// Open logs in and starts listening for the returns of the clients' jobs. The caller must Close it.
func Open(ctx context.Context, config Config) (_ *Publisher, err error) {
	p := &Publisher{prefix: config.Prefix, names: fleet.Names{Prefix: config.Prefix, IDs: config.IDs}, ledgers: map[string]*ledger{}}
	var life context.Context
	life, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	if config.ConfigDir != "" {
		if p.folder, err = openFolder(config.ConfigDir); err != nil {
			return nil, err
		}
	}
	if config.API.URL != "" {
		client, err := saltapi.Open(ctx, config.API)
		if err != nil {
			return nil, err
		}
		p.api = &api{client}
	}
	for _, client := range config.Clients {
		client = p.client(client)
		if p.ledgers[client] != nil || client != "" && p.api == nil {
			continue
		}
		p.ledgers[client] = newLedger(p.names, config.LongestTimeout)
		if client != waitingClient {
			if err := p.keepListening(ctx, life, client); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// Close ends the listening.
func (p *Publisher) Close() {
	p.stop()
	p.listeners.Wait()
	if p.folder != nil {
		p.folder.Close()
	}
}

func (p *Publisher) client(named string) string {
	if named == "" && p.folder == nil {
		return asyncClient
	}
	return named
}

func (p *Publisher) route(client string) route {
	if client == "" {
		return p.folder
	}
	return p.api
}

// keepListening returns once the first connection stands. What arrives between later ones is lost, as to any client.
func (p *Publisher) keepListening(ctx, life context.Context, client string) error {
	first := make(chan error, 1)
	tell := func(err error) {
		select {
		case first <- err:
		default:
		}
	}
	p.listeners.Go(func() {
		for again := true; again; again = pace.Until(life, time.Now().Add(relistenPause)) {
			tell(p.route(client).listen(life, func() { tell(nil) }, p.ledgers[client].hear))
		}
	})
	select {
	case err := <-first:
		return err
	case <-ctx.Done():
		return fmt.Errorf("the master's events do not come: %w", context.Cause(ctx))
	}
}

func (p *Publisher) target(job Job) target {
	if job.Everyone {
		return target{glob: p.prefix + "*"}
	}
	var to target
	for _, number := range job.Minions {
		to.ids = append(to.ids, p.names.Of(number))
	}
	return to
}

// Call publishes a job, and waits until each minion has answered or the time is up.
func (p *Publisher) Call(ctx context.Context, job Job) Answers {
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	client := p.client(job.Client)
	ledger := p.ledgers[client]
	if client == waitingClient {
		answers := Answers{JID: newJID()}
		ledger.expect(answers.JID, job.Minions)
		if err := p.api.run(ctx, answers.JID, p.target(job), job, ledger.receive); err != nil {
			answers.Failure = err.Error()
		}
		answers.Returns = ledger.returns(answers.JID)
		return answers
	}
	jid, err := p.route(client).publish(ctx, p.target(job), job)
	if err != nil {
		return Answers{Published: true, Failure: err.Error()}
	}
	published, settled := time.Now(), ledger.expect(jid, job.Minions)
	var polled int
	var polling sync.WaitGroup
	if job.Client == "" && !job.Async {
		polling.Go(func() { polled = p.poll(ctx, client, jid) })
	}
	select {
	case <-settled:
	case <-ctx.Done():
	}
	cancel()
	polling.Wait()
	return Answers{JID: jid, Returns: ledger.returns(jid), Published: true, PublishedAgo: time.Since(published), Polled: polled}
}

// Announcement is a job for whoever matches a glob.
type Announcement struct {
	Glob, Function string
	Timeout        time.Duration
}

// Publish publishes a job, and leaves it to the caller to look for the returns. jid is "" if nobody matches.
func (p *Publisher) Publish(ctx context.Context, job Announcement) (jid string, err error) {
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	jid, err = p.route(p.client("")).publish(ctx, target{glob: job.Glob}, Job{Function: job.Function, Timeout: job.Timeout})
	if errors.Is(err, errNobody) {
		return "", nil
	}
	return jid, err
}

// Doubled returns the minions whose return for a job has come more than once, and forgets the job.
func (p *Publisher) Doubled(jid string) []int {
	var doubled []int
	for _, ledger := range p.ledgers {
		doubled = append(doubled, ledger.close(jid)...)
	}
	return doubled
}

// LogIn makes a session of salt-api that is not used.
func (p *Publisher) LogIn(ctx context.Context) error {
	_, err := p.api.LogIn(ctx)
	return err
}

// Try publishes a ping to the fleet's glob by each route, to learn whether that is allowed. It may match nobody.
func (p *Publisher) Try(ctx context.Context) error {
	for client := range p.ledgers {
		if client == waitingClient {
			if err := p.api.run(ctx, newJID(), target{glob: p.prefix + "none"}, ping, func(_, _, _ string) {}); err != nil {
				return err
			}
		} else if _, err := p.route(client).publish(ctx, target{glob: p.prefix + "none"}, ping); !errors.Is(err, errNobody) && err != nil {
			return err
		}
	}
	return nil
}

var (
	ping      = Job{Function: "test.ping", Timeout: 2 * time.Second}
	errNobody = errors.New("the master has accepted none of the minions that the job is for")
)

var lastJID struct {
	sync.Mutex
	micros int64
}

// newJID is for the waiting client, whose reply names no job if nobody answers.
func newJID() string {
	lastJID.Lock()
	defer lastJID.Unlock()
	lastJID.micros = max(lastJID.micros+1, time.Now().UnixMicro())
	return strings.Replace(time.UnixMicro(lastJID.micros).UTC().Format("20060102150405.000000"), ".", "", 1)
}

// errorIn gives the first line of what a return says went wrong, or "".
func errorIn(data *value.Map) string {
	function, _ := data.At("fun").(string)
	line, _, _ := strings.Cut(answer.Failure(data, function), "\n")
	return line
}
