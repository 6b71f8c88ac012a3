package protocol

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

// Client is one minion's link to one master. It is safe for concurrent and nested use.
type Client struct {
	config    Config
	requester *transport.Requester
	// signingIn is a lock that can be given up on, so that one sign-in serves all who need it.
	signingIn chan struct{}
	session   atomic.Pointer[session]
	// remembered, if set, is the master's key from before the first sign-in.
	remembered *wire.PublicKey
}

// session is what one accepted sign-in yields. It never changes.
type session struct {
	version     int
	master      *wire.PublicKey
	publishPort int
	requests    *wire.Crypticle
	// jobs opens publications; formerJobs opens those sent just before a rotation.
	jobs, formerJobs *jobKey
}

// New checks the configuration and returns a client that has not connected yet. The caller must Close it.
func New(config Config) (*Client, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	c := &Client{config: config, signingIn: make(chan struct{}, 1)}
	endpoint := c.endpoint(config.Master)
	if err := endpoint.Validate(); err != nil {
		return nil, err
	}
	c.requester = transport.NewRequester(endpoint, config.MaxRequestConnections)
	return c, nil
}

func (c *Client) endpoint(address string) transport.Endpoint {
	return transport.Endpoint{
		Kind: transport.Kind(c.config.Transport), Address: address,
		TLS: c.config.TLS, KeepAlive: c.config.KeepAlive, Dial: c.config.Dial,
	}
}

func (c *Client) publishEndpoint(s *session) transport.Endpoint {
	host, _, _ := net.SplitHostPort(c.config.Master)
	return c.endpoint(net.JoinHostPort(host, strconv.Itoa(s.publishPort)))
}

// ID is the minion's id.
func (c *Client) ID() string { return c.config.ID }

// Version is the protocol version agreed with the master, or 0 before the first sign-in.
func (c *Client) Version() int {
	if s := c.session.Load(); s != nil {
		return s.version
	}
	return 0
}

// Close fails the requests under way and all later ones. Subscribe ends with its context.
func (c *Client) Close() { c.requester.Close() }

// reconnectDelay is the jittered wait after a number of failures, which keeps a fleet from moving in step.
func (t Timing) reconnectDelay(failures int) time.Duration {
	delay := doubled(t.Reconnect, t.ReconnectMax, failures)
	return delay/2 + rand.N(delay)
}

func doubled(first, most time.Duration, times int) time.Duration {
	for ; times > 0 && first < most; times-- {
		first = min(2*first, most)
	}
	return first
}
