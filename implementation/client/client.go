// Package client drives Salt from Go: it runs functions on minions, runners and wheel functions on the master,
// and reads the event bus. It works with saltgo and with Salt 3006 to 3008, on the ZeroMQ and TCP transports.
//
// A [Client] runs on the master's host, as the salt command does. A [Caller] runs on a minion's, as salt-call does.
// Both may be used from any number of goroutines, and from inside a loop over their own results.
// Every request has a deadline, whatever its context.
//
// Results are Salt values, as package [github.com/saltsim/saltsim/implementation/value] describes them;
// its Decode fills a struct from one. Arguments are converted with its From.
package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/value"
)

// Keywords passes its entries by name when it is placed among a call's arguments.
type Keywords map[string]any

// Credentials are a token from [Client.Login], or an external_auth back end with a name and password.
type Credentials struct {
	Token                     string
	Eauth, Username, Password string
}

// A Client talks to one master.
type Client struct {
	local                  *localclient.Client
	credentials            localclient.Credentials
	timeout, gatherTimeout time.Duration
}

// Open returns a client of the master whose configuration file, such as /etc/salt/master, is at path.
// It acts as the user running the program, who must be the master's user, root, or listed in publisher_acl.
// It holds no connection between calls, so the master need not be up yet.
func Open(path string) (*Client, error) {
	if err := checkConfig(path); err != nil {
		return nil, err
	}
	cfg, err := config.LoadMaster(path)
	if err != nil {
		return nil, err
	}
	return &Client{local: localclient.New(cfg), timeout: cfg.Timeout, gatherTimeout: cfg.GatherJobTimeout}, nil
}

// Timeouts are the master's options timeout and gather_job_timeout: how long the salt command waits before it first
// asks late minions whether they still run a job, and then between its questions.
func (c *Client) Timeouts() (timeout, gatherJobTimeout time.Duration) {
	return c.timeout, c.gatherTimeout
}

// checkConfig keeps a mistyped path from quietly meaning Salt's defaults.
func checkConfig(path string) error {
	_, err := os.Stat(path)
	if _, dropIns := os.Stat(path + ".d"); err != nil && dropIns != nil {
		return fmt.Errorf("no configuration: %w", err)
	}
	return nil
}

// As returns a client that acts with these credentials alone; empty ones are refused, and never stand
// for the program's user. It lasts until c is closed; closing it does nothing.
func (c *Client) As(credentials Credentials) *Client {
	if credentials.Token == "" && credentials.Eauth == "" {
		credentials.Eauth = "none"
	}
	return &Client{local: c.local, credentials: localclient.Credentials(credentials)}
}

// Close ends the calls in progress with an error. Jobs that were published go on, and each [Events]
// stays open until its own Close.
func (c *Client) Close() error {
	if !c.credentials.External() {
		c.local.Close()
	}
	return nil
}

// Login trades a name and password for a token, which lasts for the master's token_expire.
func (c *Client) Login(ctx context.Context, eauth, username, password string) (Credentials, error) {
	issued, err := c.local.MakeToken(ctx, localclient.Credentials{Eauth: eauth, Username: username, Password: password})
	token, _ := issued.At("token").(string)
	return Credentials{Token: token}, public(err)
}

// Runner has the master run a runner, such as jobs.lookup_jid, and returns its result. Under a context
// without a deadline it waits for the master's rest_timeout, five minutes by default.
// With [ErrFailed] it still returns the result.
func (c *Client) Runner(ctx context.Context, name string, args ...any) (any, error) {
	outcome, err := c.local.Runner(ctx, name, arguments(args), c.credentials)
	if _, bounded := ctx.Deadline(); !bounded && errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w (%s)", ErrNoReply, err.Error())
	}
	return resultOf(outcome, err)
}

// Wheel has the master run a wheel function, such as key.accept, and returns its result.
func (c *Client) Wheel(ctx context.Context, name string, args ...any) (any, error) {
	return resultOf(c.local.Wheel(ctx, name, arguments(args), c.credentials))
}

func resultOf(outcome localclient.Outcome, err error) (any, error) {
	if err != nil || outcome.Success {
		return outcome.Value, public(err)
	}
	if message, isText := outcome.Value.(string); isText {
		return message, fmt.Errorf("%w: %s", ErrFailed, message)
	}
	return outcome.Value, ErrFailed
}

func arguments(given []any) function.Args {
	args := function.Args{Keywords: value.NewMap()}
	for _, argument := range given {
		keywords, byName := argument.(Keywords)
		if !byName {
			args.Positional = append(args.Positional, value.From(argument))
			continue
		}
		for name, keyword := range value.From(map[string]any(keywords)).(*value.Map).All() {
			args.Keywords.Set(name, keyword)
		}
	}
	return args
}
