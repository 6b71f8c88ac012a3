// Package localclient drives a master, ours or Salt's, from the master's own host: it sends clear commands
// to the request port and reads results from the event bus.
package localclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// The texts of these errors are the ones that scripts written for Salt look for.
var (
	// ErrNoMinions says that the target named no accepted minion, so nothing was published.
	ErrNoMinions = errors.New("No minions matched the target. No command was sent, no jid was assigned.")
	// ErrMasterDown says that the request never reached the master.
	ErrMasterDown = errors.New("The salt master could not be contacted. Is master running?")
	// ErrNoReply says that the master did not answer in time. It may still carry out the request.
	ErrNoReply = errors.New("Salt request timed out. The master is not responding.")
	// ErrClosed says that the client was closed.
	ErrClosed = errors.New("the client is closed")
)

// RefusedError is the master's refusal of a request.
type RefusedError struct {
	// Name is Salt's name for the kind of refusal, such as AuthenticationError or AuthorizationError.
	Name    string
	Message string
}

func (e *RefusedError) Error() string { return cmp.Or(e.Message, e.Name) }

// commandTimeout bounds the requests that have no timeout of their own.
const commandTimeout = time.Minute

// Client talks to one master. It is safe for concurrent and nested use: each request has its own connection
// and a deadline, and all jobs being collected share one event connection, which closes with the last of them.
type Client struct {
	config *config.Master
	jobs   *jobcache.Cache
	bus    *sharedBus
	sender *eventbus.Sender
	closed context.Context
	close  context.CancelFunc
}

// New returns a client of the master with this configuration. It connects to nothing yet.
func New(cfg *config.Master) *Client {
	closed, closeClient := context.WithCancel(context.Background())
	return &Client{
		config: cfg,
		jobs:   jobcache.Open(cfg.CacheDir, cfg.HashType),
		bus:    newSharedBus(closed, cfg),
		sender: eventbus.NewSender(BusAddress(cfg)),
		closed: closed,
		close:  closeClient,
	}
}

// Config returns the master's configuration.
func (c *Client) Config() *config.Master { return c.config }

// Close ends every request and collection in progress with ErrClosed.
func (c *Client) Close() { c.close() }

// request sends one clear command. It is never sent twice, since a repeated publish would run the job twice.
func (c *Client) request(ctx context.Context, load *value.Map, timeout time.Duration) (any, error) {
	if c.closed.Err() != nil {
		return nil, ErrClosed
	}
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(c.closed, cancel)()
	reply, err := exchange(bounded, c.config, load)
	switch {
	case err == nil:
		return reply, refusal(reply)
	case c.closed.Err() != nil:
		return nil, ErrClosed
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case bounded.Err() != nil:
		return nil, fmt.Errorf("%w (no reply in %s)", ErrNoReply, timeout)
	}
	return nil, err
}

func refusal(reply any) error {
	fields, isMap := reply.(*value.Map)
	if !isMap {
		if text, isText := reply.(string); isText && text != "" {
			return &RefusedError{Name: "SaltClientError", Message: "The master refused the request: " + text}
		}
		return nil
	}
	switch cause := fields.At("error").(type) {
	case nil:
		return nil
	case *value.Map:
		return &RefusedError{Name: textAt(cause, "name"), Message: textAt(cause, "message")}
	default:
		return &RefusedError{Name: "PublishError", Message: pyval.Str(cause)}
	}
}

func textAt(fields *value.Map, key string) string {
	text, _ := fields.At(key).(string)
	return text
}

func textsAt(fields *value.Map, key string) []string {
	items, _ := fields.At(key).([]any)
	texts := make([]string, 0, len(items))
	for _, item := range items {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}
