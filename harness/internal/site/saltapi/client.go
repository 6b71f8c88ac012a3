package saltapi

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/site/release"
)

// maxReplyBytes bounds a reply, and a line of the event stream.
const maxReplyBytes = 256 << 20

// statusError is a reply other than 200.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("status %d, %s", int(e), http.StatusText(int(e)))
}

const errUnauthorized = statusError(http.StatusUnauthorized)

var errBadReply = errors.New("its reply is cut short or not of the expected form")

// Client keeps a session, and is safe for concurrent use. Its errors never quote a reply, which may hold pillar or a token.
type Client struct {
	account Account
	trust   *tls.Config

	mu    sync.Mutex
	token string
}

// Open logs in.
func Open(ctx context.Context, account Account) (_ *Client, err error) {
	c := &Client{account: account, trust: &tls.Config{InsecureSkipVerify: account.Insecure}}
	if len(account.Authorities) > 0 {
		c.trust.RootCAs = x509.NewCertPool()
		if !c.trust.RootCAs.AppendCertsFromPEM(account.Authorities) {
			return nil, errors.New("salt-api: the file of certificates holds none in PEM form")
		}
	}
	if c.token, err = c.LogIn(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// LogIn makes a new session, and leaves the client's own as it is.
func (c *Client) LogIn(ctx context.Context) (token string, err error) {
	a := c.account
	body, err := c.send(ctx, a.Login())
	if errors.Is(err, errUnauthorized) {
		return "", fmt.Errorf("salt-api at %s refused the login of %s through %s", a.URL, a.User, a.Backend)
	} else if err != nil {
		return "", fmt.Errorf("cannot log in to salt-api at %s: %w", a.URL, err)
	}
	if token = TokenIn(readReply(body)); token == "" {
		return "", fmt.Errorf("%s answered the login with no token; is it salt-api?", a.URL)
	}
	return token, nil
}

// Run sends a command, and decodes its result into what result points to.
func (c *Client) Run(ctx context.Context, low Lowstate, result any) error {
	err := c.run(ctx, low, result)
	switch status, _ := errors.AsType[statusError](err); status {
	case http.StatusBadRequest:
		err = fmt.Errorf("%w; is it in netapi_enable_clients?", err)
	case http.StatusUnauthorized, http.StatusForbidden:
		err = fmt.Errorf("%w; does external_auth let %s run %s?", err, c.account.User, low.Function)
	}
	if err != nil {
		return fmt.Errorf("salt-api, client %s: %w", low.Client, err)
	}
	return nil
}

func (c *Client) run(ctx context.Context, low Lowstate, result any) error {
	text, err := low.Body(release.Release{})
	if err != nil {
		return err
	}
	body, err := c.inSession(ctx, Request{URL: c.account.address("/"), Body: text})
	if err != nil {
		return err
	}
	if json.Unmarshal(ResultIn(readReply(body)), result) != nil {
		return errBadReply
	}
	return nil
}

// Listen calls open once events can arrive, and then hear for each, until the stream ends.
func (c *Client) Listen(ctx context.Context, open func(), hear func(tag string, data json.RawMessage)) error {
	body, err := c.inSession(ctx, Request{Method: http.MethodGet, URL: c.account.address("/events"), Stream: true})
	if err != nil {
		return fmt.Errorf("salt-api, /events: %w", err)
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxReplyBytes)
	// Salt subscribes to the bus just before it sends its first line.
	if lines.Scan() {
		open()
	}
	for lines.Scan() {
		text, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		var event struct {
			Tag  string
			Data json.RawMessage
		}
		if isData && json.Unmarshal(text, &event) == nil {
			hear(event.Tag, event.Data)
		}
	}
	return errors.Join(errors.New("salt-api ended its stream of events"), lines.Err())
}

// inSession logs in again if the session is gone, as it is after twelve hours or a restart.
func (c *Client) inSession(ctx context.Context, request Request) (io.ReadCloser, error) {
	request.Token, _ = c.session(ctx, "")
	body, err := c.send(ctx, request)
	if !errors.Is(err, errUnauthorized) {
		return body, err
	}
	if request.Token, err = c.session(ctx, request.Token); err != nil {
		return nil, err
	}
	return c.send(ctx, request)
}

// session returns a token other than stale.
func (c *Client) session(ctx context.Context, stale string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token == stale {
		token, err := c.LogIn(ctx)
		if err != nil {
			return "", err
		}
		c.token = token
	}
	return c.token, nil
}

func (c *Client) send(ctx context.Context, request Request) (io.ReadCloser, error) {
	response, err := request.Send(ctx, c.trust)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("no answer in time")
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	return response.Body, nil
}

// readReply leaves it to the reader of the JSON to notice a reply that is cut short.
func readReply(body io.ReadCloser) []byte {
	defer body.Close()
	reply, _ := io.ReadAll(io.LimitReader(body, maxReplyBytes))
	return reply
}
