package transport

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
)

// anyTopic is the key of the subscribers whose prefixes may match any minion's topic.
const anyTopic = ""

// directory finds subscribers by TCP id or ZeroMQ topic, so that a job for a few costs nothing for the rest.
type directory map[string][]*subscriber

// file replaces a subscriber's keys.
func (d directory) file(s *subscriber, keys []string) {
	for _, key := range s.filed {
		if d[key] = slices.DeleteFunc(d[key], func(other *subscriber) bool { return other == s }); len(d[key]) == 0 {
			delete(d, key)
		}
	}
	for _, key := range keys {
		d[key] = append(d[key], s)
	}
	s.filed = keys
}

func (d directory) find(keys []string) map[*subscriber]struct{} {
	found := make(map[*subscriber]struct{}, len(keys))
	for _, key := range keys {
		for _, s := range d[key] {
			found[s] = struct{}{}
		}
	}
	return found
}

// keysOfTopics leaves out the broadcast topic, which everyone has and which needs no directory.
func keysOfTopics(prefixes []string) (keys []string) {
	for _, prefix := range prefixes {
		if !isWholeTopic(prefix) {
			keys = append(keys, anyTopic)
		} else if prefix != zeromq.BroadcastTopic {
			keys = append(keys, prefix)
		}
	}
	return keys
}
