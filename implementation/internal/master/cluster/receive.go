package cluster

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// Until a connection has carried something of a peer's, its frames and its time are limited.
	strangerBytes = 2 << 20
	strangerTime  = 30 * time.Second
	// maxFormerKeys bounds the keys remembered for each peer.
	maxFormerKeys = 1000
)

// receiver opens the peers' events and hands them on in order.
type receiver struct {
	take func(eventbus.Event)

	mu      sync.Mutex
	senders map[string]*sender
}

type sender struct {
	key *wire.Crypticle
	// former keys are never taken again, and number is that of the last event, so that nothing can be replayed.
	former []string
	number int64
	// early holds the events that came before their key, as Salt's may.
	early waiting[eventbus.Packed]
}

func (r *receiver) sender(id string) *sender {
	if r.senders == nil {
		r.senders = map[string]*sender{}
	}
	if r.senders[id] == nil {
		r.senders[id] = &sender{}
	}
	return r.senders[id]
}

// receive reads one connection to cluster_pool_port. It calls trust once that has proved to be a peer's.
func (m *Member) receive(conn net.Conn, trust func()) error {
	reader, limit := bufio.NewReader(conn), strangerBytes
	if err := conn.SetReadDeadline(time.Now().Add(strangerTime)); err != nil {
		return err
	}
	for {
		packed, err := eventbus.Read(reader, limit)
		if err != nil {
			return err
		}
		proved := false
		if strings.HasPrefix(packed.Tag, keyTag) {
			proved, err = m.takeKey(packed)
		} else {
			proved, err = m.takeEvent(packed)
		}
		if err != nil {
			return err
		}
		if proved && limit == strangerBytes {
			trust()
			if limit, err = eventbus.MaxEventBytes, conn.SetReadDeadline(time.Time{}); err != nil {
				return err
			}
		}
	}
}

func (m *Member) takeKey(packed eventbus.Packed) (proved bool, err error) {
	var announced struct {
		Peer  string                `salt:"peer_id"`
		Peers map[string]*value.Map `salt:"peers"`
	}
	if len(packed.Data) > wire.MaxOpenBytes*4 {
		return false, errors.New("a master's key is too large")
	}
	event, err := packed.Unpack()
	if err == nil {
		err = value.Decode(event.Data, &announced)
	}
	if err != nil {
		return false, err
	}
	id, own := announced.Peer, announced.Peers[m.id]
	if m.peers[id] == nil {
		return false, fmt.Errorf("cluster_peers does not name %.100q", id)
	} else if own.Len() == 0 {
		return false, nil // the peer started before this master had filed its key, and will send it again
	}
	theirs, err := m.peerKey(id)
	if err != nil {
		return false, err
	}
	key, err := m.key.DecryptCrypticle(wire.OAEPSHA224, wire.Bytes(own.At("aes")))
	if err != nil || theirs.VerifyX931(digestOf(key), wire.Bytes(own.At("sig"))) != nil {
		return false, fmt.Errorf("a key that claims to be from %s was not made with the keys in cluster_pki_dir", id)
	}
	isNew, err := m.receiving.adopt(id, key)
	if isNew {
		m.peers[id].announce(m.announcement)
	}
	return err == nil, err
}

func (r *receiver) adopt(id string, key *wire.Crypticle) (isNew bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.sender(id)
	if slices.Contains(s.former, key.KeyString()) {
		return false, fmt.Errorf("a key that %s has replaced came again", id)
	} else if s.key != nil && s.key.KeyString() == key.KeyString() {
		return false, nil
	} else if s.key != nil {
		s.former = append(s.former[max(len(s.former)-maxFormerKeys, 0):], s.key.KeyString())
	}
	s.key, s.number = key, 0
	for _, event := range s.early.takeAll() {
		r.open(id, s, event)
	}
	return true, nil
}

func (m *Member) takeEvent(packed eventbus.Packed) (proved bool, err error) {
	rest, isEvent := strings.CutPrefix(packed.Tag, eventTag)
	id, tag, _ := strings.Cut(rest, "/")
	if !isEvent || m.peers[id] == nil {
		return false, fmt.Errorf("%.100q is not the tag of an event from one of cluster_peers", packed.Tag)
	}
	sealed, _ := rawpack.Bytes(packed.Data)
	event, r := eventbus.Packed{Tag: tag, Data: sealed}, &m.receiving
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.sender(id)
	if proved = r.open(id, s, event); !proved {
		const overhead = 256
		s.early.add(event, len(tag)+len(packed.Data)+overhead)
	}
	return proved, nil
}

// open reports whether the event was sealed with the sender's key.
func (r *receiver) open(id string, s *sender, event eventbus.Packed) bool {
	if s.key == nil {
		return false
	}
	load, err := s.key.OpenLoad(event.Data)
	if err != nil {
		return false
	}
	if number, numbered := load.At("number").(int64); numbered { // Salt's are not
		if number <= s.number {
			return true
		}
		s.number = number
	}
	// The seal does not cover the tag, so ours carry it inside too.
	if inner, ok := load.At("tag").(string); ok {
		event.Tag = inner
	}
	if data, ok := load.At("event_payload").(*value.Map); ok {
		data.Set(PeerField, id)
		r.take(eventbus.Event{Tag: event.Tag, Data: data})
	}
	return true
}
