package engine

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// searchLogs records what checks and reports need from the logs, which are no part of the record.
func (p *Player) searchLogs(ctx context.Context) {
	for _, search := range p.Scenario.Needs.Searches {
		// Without a log there is no entry, which is taken for doubt.
		if found, ok := p.search(ctx, search); ok {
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

func (p *Player) search(ctx context.Context, search scenario.Search) (found record.LogMatches, ok bool) {
	if search.Step == "" {
		found, err := p.Site.HostOf(search.Node).Search(ctx, agent.Search{Node: search.Node, Text: search.Text})
		return found, err == nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	found, ok = p.printed[search.Digest()]
	return found, ok
}

// Printed searches all that a step's program printed, of which the record keeps only the end.
func (p *Player) Printed(s *Playing, output agent.Output) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	searched := map[string]bool{}
	for _, search := range p.Scenario.Needs.Searches {
		key, asked := search.Digest(), p.Scenario.Step(search.Step)
		if asked == nil || searched[key] || !slices.ContainsFunc(asked.Flatten(), func(step *scenario.Step) bool { return step.Name == s.Name }) {
			continue
		}
		found := p.printed[key]
		for _, text := range [][]byte{output.Stdout, output.Stderr} {
			err = errors.Join(err, agent.SearchLines(regexp.MustCompile(search.Text), bytes.NewReader(text), &found))
		}
		p.printed[key], searched[key] = found, true
	}
	return err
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
