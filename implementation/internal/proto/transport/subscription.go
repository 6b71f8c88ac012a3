package transport

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
)

// SubscribeOptions says who subscribes.
type SubscribeOptions struct {
	ID string
	// Filtering is zmq_filtering; under it a Syndic takes the jobs of all minions.
	Filtering, Syndic bool
	// Hello is the envelope that proves the id over TCP or WebSocket, where Salt's master ignores it.
	Hello any
}

// Subscription is one connection to a master's publish port. It does not reconnect.
type Subscription struct{ link link }

// Subscribe connects and asks for publications. The subscription outlives ctx.
func Subscribe(ctx context.Context, endpoint Endpoint, options SubscribeOptions) (*Subscription, error) {
	greeting, err := options.greeting(endpoint)
	if err != nil {
		return nil, err
	}
	l, err := endpoint.connect(ctx, zeromq.Sub, options.ID)
	if err != nil {
		return nil, err
	}
	if err := l.Send(greeting); err != nil {
		l.Close()
		return nil, err
	}
	return &Subscription{link: l}, nil
}

func (o SubscribeOptions) greeting(endpoint Endpoint) ([]byte, error) {
	switch {
	case endpoint.Kind.HasHello() && o.Hello == nil:
		return nil, nil
	case endpoint.Kind == WS:
		return endpoint.encode(true, "", o.Hello)
	case endpoint.Kind == TCP:
		hello, err := endpoint.pack(o.Hello)
		return tcp.Encode(rawpack.EmptyHead, hello), err
	case !o.Filtering:
		return zeromq.EncodeSubscription(""), nil
	}
	own := zeromq.MinionTopic(o.ID)
	if o.Syndic {
		own = zeromq.SyndicTopic
	}
	return append(zeromq.EncodeSubscription(own), zeromq.EncodeSubscription(zeromq.BroadcastTopic)...), nil
}

// Start returns at once. From then on deliver gets each packed envelope, one at a time, until the connection ends, and
// ended gets the reason. Heartbeats are answered only from then on, and not while deliver runs.
func (s *Subscription) Start(deliver func(envelope []byte), ended func(error)) {
	s.link.pump(func() error {
		envelope, err := s.next()
		if err == nil {
			deliver(envelope)
		}
		return err
	}, ended)
}

func (s *Subscription) next() ([]byte, error) {
	if s.link.tcp != nil {
		return s.link.tcp.ReadPublication()
	}
	if s.link.ws != nil {
		return s.link.ws.ReadPublication()
	}
	frames, err := s.link.zmq.Read()
	if err != nil {
		return nil, err
	}
	return frames[len(frames)-1], nil
}

// Close ends the subscription.
func (s *Subscription) Close() { s.link.Close() }
