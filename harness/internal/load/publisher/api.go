package publisher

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
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/value"
)

// maxReplyBytes bounds a reply, and a line of the event stream.
const maxReplyBytes = 256 << 20

// API is a salt-api and an account there.
type API struct {
	URL                     string
	User, Password, Backend string
	// Authorities, in PEM, take the place of the system's. Insecure checks no certificate.
	Authorities []byte
	Insecure    bool
}

// api is the route through salt-api. Its errors never quote a reply, which may hold pillar or a token.
type api struct {
	API
	// A bare transport follows no redirect and uses no proxy, so the password goes to the address given and no other.
	transport *http.Transport

	mu    sync.Mutex
	token string
}

type lowstate struct {
	Client     string            `json:"client"`
	Function   string            `json:"fun"`
	Target     any               `json:"tgt,omitempty"`
	TargetType string            `json:"tgt_type,omitempty"`
	Args       []json.RawMessage `json:"arg,omitempty"`
	JID        string            `json:"jid,omitempty"`
	Timeout    int               `json:"timeout,omitempty"`
	FullReturn bool              `json:"full_return,omitempty"`
	Match      any               `json:"match,omitempty"`
}

// statusError is a reply other than 200.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("status %d, %s", int(e), http.StatusText(int(e)))
}

const errUnauthorized = statusError(http.StatusUnauthorized)

func openAPI(ctx context.Context, config API) (*api, error) {
	trust := &tls.Config{InsecureSkipVerify: config.Insecure}
	if len(config.Authorities) > 0 {
		if trust.RootCAs = x509.NewCertPool(); !trust.RootCAs.AppendCertsFromPEM(config.Authorities) {
			return nil, errors.New("salt-api: the file of certificates holds none in PEM form")
		}
	}
	a := &api{API: config, transport: &http.Transport{TLSClientConfig: trust}}
	var err error
	a.token, err = a.logIn(ctx)
	return a, err
}

func (a *api) logIn(ctx context.Context) (token string, err error) {
	var reply struct{ Return [1]struct{ Token string } }
	body, err := a.send(ctx, http.MethodPost, "/login", "", struct {
		Username string `json:"username"`
		Password string `json:"password"`
		Backend  string `json:"eauth"`
	}{a.User, a.Password, a.Backend})
	switch {
	case errors.Is(err, errUnauthorized):
		return "", fmt.Errorf("salt-api at %s refused the login of %s through %s", a.URL, a.User, a.Backend)
	case err != nil:
		return "", fmt.Errorf("cannot log in to salt-api at %s: %w", a.URL, err)
	case decode(body, &reply) != nil || reply.Return[0].Token == "":
		return "", fmt.Errorf("%s answered the login with no token; is it salt-api?", a.URL)
	}
	return reply.Return[0].Token, nil
}

func (a *api) send(ctx context.Context, method, path, token string, content any) (io.ReadCloser, error) {
	var text []byte
	if content != nil {
		text, _ = json.Marshal(content) // Only texts, numbers and valid JSON are sent.
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(a.URL, "/")+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	if content != nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json")
		request.Close = true // As curl and pepper do, which also spares a race with the server's idle timeout.
	}
	if token != "" {
		request.Header.Set("X-Auth-Token", token)
	}
	response, err := a.transport.RoundTrip(request)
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

// inSession logs in again if the session is gone, as it is after twelve hours or a restart.
func (a *api) inSession(ctx context.Context, method, path string, content any) (io.ReadCloser, error) {
	token, _ := a.session(ctx, "")
	body, err := a.send(ctx, method, path, token, content)
	if !errors.Is(err, errUnauthorized) {
		return body, err
	}
	if token, err = a.session(ctx, token); err != nil {
		return nil, err
	}
	return a.send(ctx, method, path, token, content)
}

// session returns a token other than stale.
func (a *api) session(ctx context.Context, stale string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.token == stale {
		token, err := a.logIn(ctx)
		if err != nil {
			return "", err
		}
		a.token = token
	}
	return a.token, nil
}

func decode(body io.ReadCloser, into any) error {
	defer body.Close()
	if json.NewDecoder(io.LimitReader(body, maxReplyBytes)).Decode(into) != nil {
		return errors.New("its reply is cut short or not of the expected form")
	}
	return nil
}

func command[Result any](ctx context.Context, a *api, low lowstate) (Result, error) {
	var reply struct{ Return [1]Result }
	body, err := a.inSession(ctx, http.MethodPost, "/", []lowstate{low})
	if err == nil {
		err = decode(body, &reply)
	}
	switch status, _ := errors.AsType[statusError](err); status {
	case http.StatusBadRequest:
		err = fmt.Errorf("%w; is it in netapi_enable_clients?", err)
	case http.StatusUnauthorized, http.StatusForbidden:
		err = fmt.Errorf("%w; does external_auth let %s run %s?", err, a.User, low.Function)
	}
	if err != nil {
		err = fmt.Errorf("salt-api, client %s: %w", low.Client, err)
	}
	return reply.Return[0], err
}

func jobCommand(client string, to target, job Job) lowstate {
	low := lowstate{Client: client, Function: job.Function, Args: job.Args, Target: to.glob}
	if to.glob == "" {
		low.Target, low.TargetType = to.ids, "list"
	}
	return low
}

func (a *api) publish(ctx context.Context, to target, job Job) (string, error) {
	published, err := command[struct{ JID string }](ctx, a, jobCommand(asyncClient, to, job))
	if err == nil && published.JID == "" {
		err = errNobody
	}
	return published.JID, err
}

// run has salt-api wait for the returns, for half of the time so that it can still send those that came.
func (a *api) run(ctx context.Context, jid string, to target, job Job, note func(jid, id, failure string)) error {
	low := jobCommand(waitingClient, to, job)
	low.JID, low.FullReturn, low.Timeout = jid, true, max(1, int(job.Timeout.Seconds()/2))
	returns, err := command[map[string]json.RawMessage](ctx, a, low)
	for id, text := range returns {
		// A minion that did not answer has false.
		if full := mappingIn(text); full != nil {
			note(jid, id, errorIn(value.NewMap("fun", job.Function, "retcode", full.At("retcode"), "return", full.At("ret"))))
		}
	}
	return err
}

func (a *api) listen(ctx context.Context, open func(), note func(jid, id, failure string)) error {
	body, err := a.inSession(ctx, http.MethodGet, "/events", nil)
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
		if !isData || json.Unmarshal(text, &event) != nil {
			continue
		}
		if jid, id, isReturn := returnOf(event.Tag); isReturn {
			note(jid, id, errorIn(mappingIn(event.Data)))
		}
	}
	return errors.Join(errors.New("salt-api ended its stream of events"), lines.Err())
}

func mappingIn(text json.RawMessage) *value.Map {
	parsed, _ := value.ParseJSON(text) // It has been read as JSON once.
	mapping, _ := parsed.(*value.Map)
	return mapping
}

func (a *api) wheel(ctx context.Context, function string, match any) (Keys, error) {
	outcome, err := command[struct {
		Data struct {
			Success bool
			Return  json.RawMessage
		}
	}](ctx, a, lowstate{Client: "wheel", Function: function, Match: match})
	keys := Keys{}
	if err == nil && (!outcome.Data.Success || json.Unmarshal(outcome.Data.Return, &keys) != nil) {
		err = errors.New("it failed on the master, whose log says why")
	}
	return keys, err
}
