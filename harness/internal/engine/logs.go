package engine

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// searchLogs records what checks and reports need from the logs, which are no part of the record.
func (p *Player) searchLogs(ctx context.Context) {
	for _, search := range p.Scenario.Needs.Searches {
		// Without a log there is no entry, which is taken for doubt.
		if found, err := p.Site.Daemon(search.Node).Host.Search(ctx, agent.Search{Node: search.Node, Text: search.Text}); err == nil {
			found.Check, found.Pattern = search.Name, search.Digest()
			p.Journal.Add(record.Entry{LogMatches: &found})
		}
	}
	for _, d := range p.Site.Daemons {
		p.takeNotices(ctx, d.Host, d.Name)
		if p.Scenario.Needs.Tracebacks {
			p.takeTracebacks(ctx, d)
		}
	}
	for _, shard := range p.Site.Shards {
		p.takeNotices(ctx, shard.Host, shard.Name)
	}
}

func (p *Player) takeNotices(ctx context.Context, host *site.Host, node string) {
	if host.Host == nil {
		return
	}
	notices, _ := host.Notices(ctx, node) // A node that never started has no log, and a lost host is a Gap already.
	for _, notice := range notices {
		p.Journal.Add(record.Entry{Notice: &notice})
	}
}

func (p *Player) takeTracebacks(ctx context.Context, d *site.Daemon) {
	found, err := d.Host.Tracebacks(ctx, d.Name)
	for _, notice := range found {
		notice.Trace = string(d.Role) + " " + notice.Trace
		p.Journal.Add(record.Entry{Notice: &notice})
	}
	if err == nil {
		p.Journal.Add(record.Entry{LogMatches: &record.LogMatches{Check: scenario.TracebacksOf(d.Name), Lines: len(found)}})
	}
}
