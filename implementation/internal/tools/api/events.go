package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
)

// recheckInterval is how soon a stream ends after the master stops honouring its token.
const recheckInterval = 5 * time.Second

// authenticate asks the master about a session's token, or about one of its own.
func (s *server) authenticate(ctx context.Context, secret string) error {
	if secret == "" {
		return errNoSession
	}
	_, err := s.client.Token(ctx, cmp.Or(s.sessions.token(secret), secret))
	if errors.As(err, new(*localclient.RefusedError)) {
		return errNoSession
	}
	return err
}

// streamEvents relays the master's bus as server-sent events. Each stream has a
// connection of its own, so the bus evicts a slow reader and nobody else.
func (s *server) streamEvents(x *exchange) (any, error) {
	if query := x.URL.Query(); query.Has("token") || query.Has("salt_token") {
		return nil, refuse(http.StatusBadRequest, "A token in the query string ends up in logs. Use the X-Auth-Token header or the session cookie")
	}
	secret := x.sessionID()
	if err := s.authenticate(x.Context(), secret); err != nil {
		return nil, err
	}
	listener, err := eventbus.DialInStep(x.Context(), localclient.BusAddress(s.master), "")
	if err != nil {
		return nil, refuse(http.StatusServiceUnavailable, "%v", err)
	}
	defer listener.Close()
	x.send("text/event-stream", []byte("retry: 400\n"))
	relay := func(event eventbus.Event) error {
		// A minion chooses its tags, and a line break in one would let it forge whole events.
		tag := strings.NewReplacer("\n", " ", "\r", " ").Replace(event.Tag)
		x.limitWriting()
		_, err := fmt.Fprintf(x.writer, "tag: %s\ndata: %s\n\n", tag, toJSON(value.NewMap("tag", event.Tag, "data", event.Data)))
		return cmp.Or(err, http.NewResponseController(x.writer).Flush())
	}
	for http.NewResponseController(x.writer).Flush() == nil && s.forEachEvent(x.Context(), listener, secret, relay) {
		if s.authenticate(x.Context(), secret) != nil {
			break
		}
	}
	return nil, nil
}

// forEachEvent reports true when it is time to check the token again, and false when the stream is over.
func (s *server) forEachEvent(ctx context.Context, listener *eventbus.Listener, secret string, relay func(eventbus.Event) error) bool {
	ctx, cancel := context.WithTimeout(ctx, recheckInterval)
	defer cancel()
	hadSession := s.sessions.covers(secret)
	for {
		event, err := listener.Next(ctx)
		if err != nil {
			return errors.Is(err, context.DeadlineExceeded)
		}
		if hadSession && !s.sessions.covers(secret) || relay(event) != nil {
			return false
		}
	}
}

// fireHook turns a POST into an event under salt/netapi/hook.
func (s *server) fireHook(x *exchange) (any, error) {
	if !s.settings.WebhookDisableAuth {
		if err := s.authenticate(x.Context(), x.sessionID()); err != nil {
			return nil, err
		}
	}
	post, raw, err := x.body()
	if err != nil {
		return nil, err
	}
	if !pyval.Truthy(post) {
		post = value.NewMap()
	}
	tag := "salt/netapi/hook" + strings.TrimSuffix(path.Clean("/"+x.PathValue("tag")), "/")
	if strings.ContainsAny(tag, "\r\n") {
		return nil, refuse(http.StatusBadRequest, "A hook's path cannot hold a line break")
	}
	headers := value.NewMap("Remote-Addr", remoteHost(x.Request), "Host", x.Host)
	for _, name := range slices.Sorted(maps.Keys(x.Header)) {
		// Everyone who can read events would otherwise learn this client's session.
		if name != tokenHeader && name != "Cookie" && !headers.Has(name) {
			headers.Set(name, strings.Join(x.Header[name], ", "))
		}
	}
	data := value.NewMap("body", raw, "post", post, "headers", headers)
	if err := s.events.Fire(x.Context(), tag, data); err != nil {
		return nil, refuse(http.StatusServiceUnavailable, "%v", err)
	}
	return value.NewMap("success", true), nil
}
