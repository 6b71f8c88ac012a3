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
	API       API
}

// CanPublish reports whether there is any.
func (a Access) CanPublish() bool { return a.ConfigDir != "" || a.API.URL != "" }

// Config describes a caller.
type Config struct {
	Access
	// Prefix starts the id of every minion that a job may be for.
	Prefix string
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
	Client  string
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
	Arrivals     []Arrival
}

// Arrival is the first return of one minion.
type Arrival struct {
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
	// listen calls open once returns can arrive, and then note for each, until it fails.
	listen(ctx context.Context, open func(), note func(jid, id, failure string)) error
	wheel(ctx context.Context, function string, match any) (Keys, error)
}

// Caller is safe for concurrent use.
type Caller struct {
	prefix string
	folder *folder
	api    *api
	// books are by client, since a return may arrive by each route.
	books map[string]*books

	stop      func()
	listeners sync.WaitGroup
}

// Open logs in and starts listening for the returns of the clients' jobs. The caller must Close it.
func Open(ctx context.Context, config Config) (_ *Caller, err error) {
	c := &Caller{prefix: config.Prefix, books: map[string]*books{}}
	var life context.Context
	life, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if config.ConfigDir != "" {
		if c.folder, err = openFolder(config.ConfigDir); err != nil {
			return nil, err
		}
	}
	if config.API.URL != "" {
		if c.api, err = openAPI(ctx, config.API); err != nil {
			return nil, err
		}
	}
	for _, client := range config.Clients {
		client = c.client(client)
		if c.books[client] != nil || client != "" && c.api == nil {
			continue
		}
		c.books[client] = newBooks(config.Prefix, config.LongestTimeout)
		if client != waitingClient {
			if err := c.keepListening(ctx, life, client); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// Close ends the listening.
func (c *Caller) Close() {
	c.stop()
	c.listeners.Wait()
	if c.folder != nil {
		c.folder.Close()
	}
	if c.api != nil {
		c.api.transport.CloseIdleConnections()
	}
}

func (c *Caller) client(named string) string {
	if named == "" && c.folder == nil {
		return asyncClient
	}
	return named
}

func (c *Caller) route(client string) route {
	if client == "" {
		return c.folder
	}
	return c.api
}

// keepListening returns once the first connection stands. What arrives between later ones is lost, as to any caller.
func (c *Caller) keepListening(ctx, life context.Context, client string) error {
	first := make(chan error, 1)
	tell := func(err error) {
		select {
		case first <- err:
		default:
		}
	}
	c.listeners.Go(func() {
		for again := true; again; again = pace.Until(life, time.Now().Add(relistenPause)) {
			tell(c.route(client).listen(life, func() { tell(nil) }, c.books[client].note))
		}
	})
	select {
	case err := <-first:
		return err
	case <-ctx.Done():
		return fmt.Errorf("the master's events do not come: %w", context.Cause(ctx))
	}
}

func (c *Caller) target(job Job) target {
	if job.Everyone {
		return target{glob: c.prefix + "*"}
	}
	var to target
	for _, number := range job.Minions {
		to.ids = append(to.ids, fleet.ID(c.prefix, number))
	}
	return to
}

// Call publishes a job, and waits until each minion has answered or the time is up.
func (c *Caller) Call(ctx context.Context, job Job) Answers {
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	client := c.client(job.Client)
	books := c.books[client]
	if client == waitingClient {
		answers := Answers{JID: newJID()}
		books.expect(answers.JID, job.Minions)
		if err := c.api.run(ctx, answers.JID, c.target(job), job, books.note); err != nil {
			answers.Failure = err.Error()
		}
		answers.Arrivals = books.arrivals(answers.JID)
		return answers
	}
	jid, err := c.route(client).publish(ctx, c.target(job), job)
	if err != nil {
		return Answers{Published: true, Failure: err.Error()}
	}
	published := time.Now()
	select {
	case <-books.expect(jid, job.Minions):
	case <-ctx.Done():
	}
	return Answers{JID: jid, Arrivals: books.arrivals(jid), Published: true, PublishedAgo: time.Since(published)}
}

// Doubled returns the minions whose return for a job has come more than once, and forgets the job.
func (c *Caller) Doubled(jid string) []int {
	var doubled []int
	for _, books := range c.books {
		doubled = append(doubled, books.close(jid)...)
	}
	return doubled
}

// LogIn makes a session of salt-api that is not used.
func (c *Caller) LogIn(ctx context.Context) error {
	_, err := c.api.logIn(ctx)
	return err
}

// Try publishes a ping to the fleet's glob by each route, to learn whether that is allowed. It may match nobody.
func (c *Caller) Try(ctx context.Context) error {
	for client := range c.books {
		if client == waitingClient {
			if err := c.api.run(ctx, newJID(), target{glob: c.prefix + "none"}, ping, func(_, _, _ string) {}); err != nil {
				return err
			}
		} else if _, err := c.route(client).publish(ctx, target{glob: c.prefix + "none"}, ping); !errors.Is(err, errNobody) && err != nil {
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

// returnOf reads the tag salt/job/JID/ret/ID.
func returnOf(tag string) (jid, id string, isReturn bool) {
	rest, isJob := strings.CutPrefix(tag, "salt/job/")
	jid, id, isReturn = strings.Cut(rest, "/ret/")
	return jid, id, isJob && isReturn
}
