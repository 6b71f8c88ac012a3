package engine

import (
	"context"
	"regexp"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/journal"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

func (p *player) wait(ctx context.Context, s *playing) error {
	from, want := s.begin, *s.Wait.Count
	if s.Wait.Since != "" {
		from, _ = p.span(s.Wait.Since)
	}
	awaited, clock := tagPattern(s.Wait.Event), tagPattern(s.Wait.Clock)
	ticks := 0
	quiet, err := p.journal.Await(ctx, journal.Wait{
		From: from, Patience: p.scenario.Patience,
		Observe: func(entry record.Entry) bool {
			switch {
			case entry.Event == nil:
				return false
			case awaited.MatchString(entry.Event.Tag):
				s.done, ticks = s.done+1, 0
			case s.Wait.Clock != "" && clock.MatchString(entry.Event.Tag):
				ticks++
			default:
				return false
			}
			return true
		},
		Done: func() bool {
			p.progress(s.Name, min(s.done, want), want)
			return s.done >= want || ticks >= s.Wait.Ticks
		},
	})
	if err == nil && s.done < want {
		stall := &record.Stall{Step: s.Name, Done: s.done, Want: want, Quiet: quiet}
		if quiet == 0 {
			stall.Ticks = ticks
		}
		p.stalled(ctx, stall, p.site.Daemons...)
	}
	return err
}

// tagPattern matches as Salt's reactor does: * crosses slashes.
func tagPattern(glob string) *regexp.Regexp {
	return regexp.MustCompile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob)) + "$")
}

// stalled records a stall with what the daemons were waiting for.
func (p *player) stalled(ctx context.Context, stall *record.Stall, daemons ...*site.Daemon) {
	stall.Stacks = map[string]string{}
	for _, d := range daemons {
		if stacks, err := d.Host.Stacks(ctx, d.Name); err == nil && stacks != "" {
			stall.Stacks[d.Name] = stacks
		}
	}
	p.journal.Add(record.Entry{Stall: stall})
}

// awaitReturns waits until every return that is due has been seen, or no more come. Checks say which are missing.
func (p *player) awaitReturns(ctx context.Context) error {
	var ledger record.Ledger
	_, err := p.journal.Await(ctx, journal.Wait{
		Patience: p.scenario.Patience,
		Observe: func(entry record.Entry) bool {
			before := ledger.Outstanding()
			ledger.Add(entry)
			return ledger.Outstanding() < before
		},
		Done: func() bool { return ledger.Outstanding() == 0 },
	})
	return err
}
