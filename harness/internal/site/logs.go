package site

import (
	"context"
	"time"
)

// lastWordsTimeout bounds what is asked of the hosts at the end, which an interrupted run asks too.
const lastWordsTimeout = 30 * time.Second

// EndWatching stops adding to the journal, and returns each node's log as it was printed, pillar and all.
// A node that never started has none.
func (s *Site) EndWatching() map[string]string {
	ctx, cancel := context.WithTimeout(context.Background(), lastWordsTimeout)
	defer cancel()
	logs := map[string]string{}
	for node, host := range s.hostsByNode() {
		if host.Host == nil {
			continue
		}
		if log, err := host.Log(ctx, node); err == nil {
			logs[node] = log
		}
	}
	s.stopPolls()
	s.polls.Wait()
	return logs
}
