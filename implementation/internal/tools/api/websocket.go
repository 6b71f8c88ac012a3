package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coder/websocket"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
)

// readyMessage is what a client sends when it wants events to start.
const readyMessage = "websocket client ready"

// socketStyle is how an endpoint talks.
type socketStyle struct {
	// cherrypy confirms each message of the client's, and writes an event as a line of server-sent events.
	cherrypy bool
	// formatted sends the state of jobs and minions in place of events.
	formatted bool
}

// streamSocket relays the master's bus over a WebSocket.
func (s *server) streamSocket(style socketStyle) endpoint {
	return func(x *exchange) (any, error) {
		// A browser sends its cookie whichever page opens the socket, so then that must be one of the API's own.
		explicit := cmp.Or(x.PathValue("token"), x.URL.Query().Get("token"), x.Header.Get(tokenHeader))
		secret := cmp.Or(explicit, x.sessionID())
		if err := s.authenticate(x.Context(), secret); err != nil {
			return nil, err
		}
		conn, err := websocket.Accept(x.writer, x.Request, &websocket.AcceptOptions{InsecureSkipVerify: explicit != ""})
		if err != nil {
			return nil, nil // Accept has said why
		}
		defer conn.CloseNow() //nolint:errcheck // it may be closed already
		ctx, hangUp := context.WithCancel(x.Context())
		defer hangUp()
		stream := &socketStream{server: s, conn: conn, secret: secret, style: style}
		stream.style.formatted = style.formatted || x.URL.Query().Has("format_events")
		ready := make(chan *eventbus.Listener)
		go func() {
			defer hangUp()
			stream.listen(ctx, ready)
		}()
		stream.relay(ctx, ready)
		_ = conn.Close(websocket.StatusGoingAway, "the session or the event bus has ended") // the client may have gone first
		return nil, nil
	}
}

type socketStream struct {
	*server
	conn   *websocket.Conn
	secret string
	style  socketStyle
}

func (s *socketStream) send(ctx context.Context, message []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageText, message)
}

// listen reads the client's messages. It joins the bus before it confirms that the client is ready, so that the client
// misses nothing that it fires afterwards.
func (s *socketStream) listen(ctx context.Context, ready chan<- *eventbus.Listener) {
	for started := false; ; {
		_, message, err := s.conn.Read(ctx)
		var listener *eventbus.Listener
		if err == nil && !started && string(message) == readyMessage {
			started = true
			listener, err = eventbus.DialInStep(ctx, localclient.BusAddress(s.master), "")
		}
		if err == nil && s.style.cherrypy {
			err = s.send(ctx, []byte("server received message"))
		}
		if listener != nil {
			select {
			case ready <- listener:
			case <-ctx.Done():
				listener.Close()
			}
		}
		if err != nil {
			return
		}
	}
}

// relay returns when the client, its session or the bus has gone.
func (s *socketStream) relay(ctx context.Context, ready <-chan *eventbus.Listener) {
	var listener *eventbus.Listener
	for listener == nil {
		select {
		case listener = <-ready:
		case <-time.After(recheckInterval):
			if s.authenticate(ctx, s.secret) != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
	defer listener.Close()
	view := newOverview(func(minions []string) {
		credentials := localclient.Credentials{Token: cmp.Or(s.sessions.token(s.secret), s.secret)}
		if slices.Contains(s.master.NetAPIEnableClients, "local") {
			// A user who may not ask for grains just gets none.
			_, _ = s.client.Publish(ctx, localclient.Job{Function: "grains.items", Credentials: credentials}.To(minions))
		}
	})
	for s.authenticate(ctx, s.secret) == nil && s.forEachEvent(ctx, listener, s.secret, func(event eventbus.Event) error {
		if s.style.formatted {
			for _, update := range view.take(event) {
				if err := s.send(ctx, toJSON(update)); err != nil {
					return err
				}
			}
			return nil
		}
		message := toJSON(value.NewMap("data", event.Data, "tag", event.Tag))
		if s.style.cherrypy {
			message = fmt.Appendf(nil, "data: %s\n\n", message)
		}
		return s.send(ctx, message)
	}) {
	}
}
