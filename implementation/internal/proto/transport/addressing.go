package transport

import (
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/ws"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
)

// maxPublicationFraming bounds what any transport adds to a publication.
const maxPublicationFraming = 64

// address returns a function that gives the message a subscriber should get, or nil.
// If only some can get one, it also returns their keys in the directory.
func (p *Publisher) address(envelope []byte, ids []string) (messageFor func(*subscriber) []byte, keys []string) {
	switch {
	case p.config.Kind == TCP:
		if p.options.OrderMasters {
			ids = nil // the minions behind a syndic are not among them
		}
		return addressByID(tcp.EncodePublication(envelope), ids), append(keys, ids...)
	case p.config.Kind == WS: // Salt's minions do not say who they are
		return addressByID(ws.EncodePublication(envelope), nil), nil
	case !p.options.Filtering:
		message := zeromq.Encode("", envelope)
		return func(s *subscriber) []byte {
			for _, prefix := range s.topics {
				if len(prefix) <= len(envelope) && string(envelope[:len(prefix)]) == prefix {
					return message
				}
			}
			return nil
		}, nil
	}
	topics := make(map[string]bool, len(ids)+1)
	for _, id := range ids {
		topics[zeromq.MinionTopic(id)] = true
	}
	if len(ids) == 0 {
		topics[zeromq.BroadcastTopic] = true
		return addressByTopic(envelope, topics), nil
	} else if p.options.OrderMasters {
		topics[zeromq.SyndicTopic] = true
	}
	return addressByTopic(envelope, topics), slices.AppendSeq([]string{anyTopic}, maps.Keys(topics))
}

func addressByID(message []byte, ids []string) func(*subscriber) []byte {
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	return func(s *subscriber) []byte {
		if len(ids) == 0 || wanted[s.id] {
			return message
		}
		return nil
	}
}

// addressByTopic gives a subscriber one copy however many topics it matches.
func addressByTopic(envelope []byte, topics map[string]bool) func(*subscriber) []byte {
	encoded := map[string][]byte{}
	return func(s *subscriber) []byte {
		for _, prefix := range s.topics {
			topic, ok := matchTopic(prefix, topics)
			if !ok {
				continue
			}
			if encoded[topic] == nil {
				encoded[topic] = zeromq.Encode(zeromq.TopicRoute(topic), envelope)
			}
			return encoded[topic]
		}
		return nil
	}
}

// isWholeTopic holds for what minions subscribe to, which needs no search.
func isWholeTopic(prefix string) bool {
	const minionTopicLength = 40
	return len(prefix) >= minionTopicLength || prefix == zeromq.BroadcastTopic || prefix == zeromq.SyndicTopic
}

func matchTopic(prefix string, topics map[string]bool) (string, bool) {
	if isWholeTopic(prefix) {
		return prefix, topics[prefix]
	}
	for topic := range topics {
		if strings.HasPrefix(topic, prefix) {
			return topic, true
		}
	}
	return "", false
}
