package engine

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// searchLogs records what checks and reports need from the logs, which are no part of the record.
func (p *player) searchLogs(ctx context.Context) {
	for _, c := range p.scenario.Checks {
		if c.LogLacks == nil {
			continue
		}
		// Without a log there is no entry, which the check takes for doubt.
		if found, err := p.site.Daemon(c.LogLacks.Node).Host.Search(ctx, agent.Search{Node: c.LogLacks.Node, Text: c.LogLacks.Text}); err == nil {
			found.Check, found.Pattern = c.Name, c.LogLacks.Digest()
			p.journal.Add(record.Entry{Mention: &found})
		}
	}
	for _, d := range p.site.Daemons {
		p.takeNotices(ctx, d.Host, d.Name)
	}
	for _, shard := range p.site.Shards {
		p.takeNotices(ctx, shard.Host, shard.Name)
	}
}

func (p *player) takeNotices(ctx context.Context, host *site.Host, node string) {
	if host.Host == nil {
		return
	}
	notices, _ := host.Notices(ctx, node) // A node that never started has no log, and a lost host is a Gap already.
	for _, notice := range notices {
		p.journal.Add(record.Entry{Notice: &notice})
	}
}
