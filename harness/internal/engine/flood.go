package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

var errWedged = errors.New("the master stopped acknowledging returns")

// flood sends returns until that many of the step's are acknowledged. If the master stalls under a fault, it ends
// the fault to see whether the master revives; only then are the later steps worth running.
func (p *player) flood(ctx context.Context, s *playing, until, total int) error {
	ctx, refused := context.WithCancelCause(ctx)
	defer refused(nil)
	from := p.journal.Entries().End()
	p.startSenders(ctx, s, until, total, refused)
	quiet, err := p.awaitAcks(ctx, s, &from, until)
	if quiet == 0 {
		return err
	}
	p.stalled(ctx, &record.Stall{Step: s.Name, Done: s.done, Want: total, Quiet: quiet}, p.site.Master())
	if s.faulted {
		if err := p.endFaults(ctx, s); err != nil {
			return err
		}
		if quiet, err = p.awaitAcks(ctx, s, &from, until); quiet == 0 {
			return err
		}
	}
	for _, shard := range p.site.Shards {
		if err := shard.Host.StopFlood(ctx); err != nil {
			return err
		}
	}
	return errWedged
}

// startSenders spreads a batch over the shards.
func (p *player) startSenders(ctx context.Context, s *playing, until, total int, refused func(error)) {
	failing := s.Flood.Failing*until/total - s.Flood.Failing*s.done/total
	for i, shard := range p.site.Shards {
		share := func(n int) int { return fleet.ShardOf(n, i+1, len(p.site.Shards)).Count }
		part := fleet.Flood{
			Returns: share(until - s.done), Failing: share(failing), Size: s.Flood.Size, Senders: max(1, share(s.Flood.Senders)),
		}
		go func() {
			if err := shard.Host.Flood(ctx, part); err != nil {
				refused(fmt.Errorf("a return was not taken: %w", err))
			}
		}()
	}
}

// awaitAcks counts acknowledgements from the position at next on, which it advances.
func (p *player) awaitAcks(ctx context.Context, s *playing, next *int, until int) (quiet time.Duration, err error) {
	return p.journal.Await(ctx, journal.Wait{
		From: *next, Patience: p.scenario.Patience,
		Observe: func(position int, entry record.Entry) bool {
			if *next = position + 1; entry.Ack != nil {
				s.done++
			}
			return entry.Ack != nil
		},
		Done: func() bool {
			p.progress(s.Name, s.done, s.Flood.Returns)
			return s.done >= until
		},
	})
}
