package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
)

// These bound a ZeroMQ subscriber's subscriptions. A minion has one or two, of 40 bytes at most.
const (
	maxTopics     = 16
	maxTopicBytes = 255
)

// PublisherConfig sets up a master's publish_port.
type PublisherConfig struct {
	ServerConfig
	// Filtering and OrderMasters are Salt's zmq_filtering and order_masters.
	Filtering, OrderMasters bool
	// Heartbeat is how often ZeroMQ subscribers are pinged, if above zero.
	// One that stays silent for HeartbeatTimeout is disconnected.
	Heartbeat, HeartbeatTimeout time.Duration
	// Identify checks a TCP or WebSocket subscriber's packed hello and returns the id that it proves.
	Identify func(hello []byte) (id string, err error)
	// Known reports whether the id that a ZeroMQ subscriber claims is a minion's, which is all that it can prove.
	Known func(id string) bool
}

// Subscriber describes one connection to the publish port.
type Subscriber struct {
	// ID is empty if the peer gave none. Over ZeroMQ it is only a claim, and otherwise it is Proven.
	ID     string
	Proven bool
	Remote net.Addr
	// Backlog is the bytes of publications waiting for it.
	Backlog int
}

// Publisher is a master's publish_port.
type Publisher struct {
	server
	options PublisherConfig

	// mu also orders publications, so that every subscriber gets them in one order.
	mu          sync.Mutex
	subscribers map[*subscriber]struct{}
	directory   directory
}

type subscriber struct {
	link
	remote net.Addr
	id     string
	topics []string
	filed  []string      // its keys in the directory
	silent time.Duration // since the first unanswered ping
}

// ListenPublish binds the publish port.
func ListenPublish(config PublisherConfig) (*Publisher, error) {
	p := &Publisher{options: config, subscribers: map[*subscriber]struct{}{}, directory: directory{}}
	if err := p.listen(config.ServerConfig); err != nil {
		return nil, err
	}
	return p, nil
}

// Serve accepts subscribers until ctx ends, then disconnects them all.
func (p *Publisher) Serve(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var heart sync.WaitGroup
	if !p.config.Kind.HasHello() && p.options.Heartbeat > 0 {
		heart.Go(func() { p.beat(ctx) })
	}
	p.serve(ctx, p.serveSubscriber)
	cancel()
	heart.Wait()
}

func (p *Publisher) serveSubscriber(conn net.Conn, ended func(error)) {
	l, err := p.config.open(conn, handshake{role: zeromq.Pub, limit: MaxSubscriberBytes, queue: p.config.Queue})
	if err != nil {
		ended(err)
		return
	}
	s := &subscriber{link: l, remote: conn.RemoteAddr()}
	read := p.readHello
	if l.zmq != nil {
		s.id, read = l.zmq.Identity(), p.readSubscription
	}
	p.mu.Lock()
	p.subscribers[s] = struct{}{}
	p.mu.Unlock()
	vouched := false
	s.pump(func() error {
		err := read(s)
		if err == nil && !vouched && p.isMinion(s) {
			p.config.ConnectionLimit.Authenticate(conn)
			vouched = true
		}
		return err
	}, func(err error) {
		p.mu.Lock()
		delete(p.subscribers, s)
		p.directory.file(s, nil)
		p.mu.Unlock()
		ended(err)
	})
}

func (p *Publisher) isMinion(s *subscriber) bool {
	return s.id != "" && (s.zmq == nil || p.options.Known != nil && p.options.Known(s.id))
}

func (p *Publisher) readSubscription(s *subscriber) error {
	frames, err := s.zmq.Read()
	if err != nil {
		return err
	}
	topic, add, err := zeromq.ParseSubscription(frames)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.topics = slices.DeleteFunc(s.topics, func(other string) bool { return other == topic })
	if add {
		s.topics = append(s.topics, topic)
	}
	if len(s.topics) > maxTopics || len(topic) > maxTopicBytes {
		return fmt.Errorf("a subscriber wants more than %d topics, or one of more than %d bytes", maxTopics, maxTopicBytes)
	}
	if p.options.Filtering {
		p.directory.file(s, keysOfTopics(s.topics))
	}
	return nil
}

func (p *Publisher) readHello(s *subscriber) error {
	_, hello, err := s.readRouted()
	if err != nil {
		return err
	}
	if p.options.Identify == nil {
		return errors.New("a subscriber sent a hello, and nothing here can check it")
	}
	// A refused minion is disconnected, so that it signs in again instead of waiting for jobs in vain.
	id, err := p.options.Identify(hello)
	if err != nil {
		return fmt.Errorf("refused a subscriber's hello: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.id = id
	p.directory.file(s, []string{id})
	return nil
}

// Publish queues a packed envelope for the subscribers and returns how many get
// it, without waiting for any. ids are the minions of a glob, pcre or list
// target, which TCP and zmq_filtering address one by one; none means everyone.
func (p *Publisher) Publish(envelope []byte, ids []string) (int, error) {
	if limit := p.config.limit() - maxPublicationFraming; len(envelope) > limit {
		return 0, fmt.Errorf("%w: a publication of %d bytes, limit %d", ErrTooLarge, len(envelope), limit)
	}
	messageFor, keys := p.address(envelope, ids)
	p.mu.Lock()
	defer p.mu.Unlock()
	sent, candidates := 0, p.subscribers
	if keys != nil {
		candidates = p.directory.find(keys)
	}
	for s := range candidates {
		if p.deliver(s, messageFor(s)) {
			sent++
		}
	}
	return sent, nil
}

func (p *Publisher) deliver(s *subscriber, message []byte) bool {
	return message != nil && p.send(s.link, message, s.remote, s.id)
}

// Subscribers lists the connections that would receive a broadcast.
func (p *Publisher) Subscribers() []Subscriber {
	p.mu.Lock()
	defer p.mu.Unlock()
	list := make([]Subscriber, 0, len(p.subscribers))
	for s := range p.subscribers {
		if s.zmq == nil || len(s.topics) > 0 {
			list = append(list, Subscriber{ID: s.id, Proven: s.zmq == nil && s.id != "", Remote: s.remote, Backlog: s.Backlog()})
		}
	}
	return list
}

// Disconnect closes the connections that go by a minion's id, as when its key is deleted.
func (p *Publisher) Disconnect(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for s := range p.subscribers {
		if s.id == id {
			s.Close()
		}
	}
}

// beat counts silence in pings sent, not on the clock, so that a master which
// was paused or starved does not blame its whole fleet.
func (p *Publisher) beat(ctx context.Context) {
	ticker := time.NewTicker(p.options.Heartbeat)
	defer ticker.Stop()
	ping := []byte(zeromq.Ping)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		for s := range p.subscribers {
			s.silent += p.options.Heartbeat
			if s.zmq.Heard() {
				s.silent = 0
			}
			if timeout := p.options.HeartbeatTimeout; timeout > 0 && s.silent >= timeout {
				p.evictions.Add(1)
				p.config.Logger.Warn("disconnected a subscriber that answers no heartbeat",
					"peer", s.remote.String(), "id", s.id, "timeout", timeout)
				s.Close()
				delete(p.subscribers, s)
				continue
			}
			p.deliver(s, ping)
		}
		p.mu.Unlock()
	}
}
