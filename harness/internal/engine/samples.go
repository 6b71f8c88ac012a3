package engine

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/reports/x/record"
)

// An idle site is sampled fewestIdleSamples times, and up to mostIdleSamples while some process keeps running.
const (
	idleSampleInterval = 100 * time.Millisecond
	fewestIdleSamples  = 15
	mostIdleSamples    = 50
)

// settle samples every daemon once its work is over and its descriptors have stopped changing.
func (p *Player) settle(ctx context.Context, label record.Sample) error {
	begin := p.Journal.Entries().End()
	if err := p.AwaitReturns(ctx); err != nil {
		return err
	}
	var group errgroup.Group
	for _, host := range p.DaemonHosts() {
		group.Go(func() error {
			samples, err := host.Settle(ctx)
			for _, whole := range samples {
				all, gaugesErr := p.withGauges(ctx, whole)
				err = errors.Join(err, gaugesErr)
				for _, sample := range all {
					// Only checks on steps read the samples of a part.
					if sample.Purpose, sample.Step, sample.Done = label.Purpose, label.Step, label.Done; label.Step != "" || sample.Node == whole.Node {
						p.Journal.Add(record.Entry{Sample: &sample})
					}
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// Jobs published without waiting may have been announced only meanwhile.
	return p.awaitReturnsFrom(ctx, begin)
}

// withGauges adds to a sample the costly measures that are needed, and gives it with those of the daemon's parts.
func (p *Player) withGauges(ctx context.Context, whole record.Sample) (samples []record.Sample, err error) {
	for _, gauge := range p.Scenario.Needs.Gauges[whole.Node] {
		d := p.Site.Daemon(whole.Node)
		if !gauge.IsPartial() {
			err = errors.Join(err, d.AddCostly(ctx, gauge, &whole))
			continue
		}
		part, partErr := d.Measure(ctx, gauge)
		samples, err = append(samples, part), errors.Join(err, partErr)
	}
	return append(samples, whole), err
}

// watchIdle looks longer at a process that is mostly runnable, to tell a spin from the tail of real work.
func (p *Player) watchIdle(ctx context.Context) error {
	if p.Scenario.Needs.SumsOnly {
		return nil
	}
	p.Progress("watching the idle site", 0, 0)
	type process struct {
		node string
		pid  int
	}
	runnable := map[process]int{}
	for taken := 1; taken <= mostIdleSamples; taken++ {
		suspect := false
		for _, host := range p.DaemonHosts() {
			samples, err := host.SampleActivity(ctx)
			if err != nil {
				return err
			}
			for _, sample := range samples {
				sample.Purpose = record.Idle
				p.Journal.Add(record.Entry{Sample: &sample})
				for _, seen := range sample.Processes {
					key := process{sample.Node, seen.PID}
					if seen.State == "R" {
						runnable[key]++
					}
					suspect = suspect || 2*runnable[key] > taken
				}
			}
		}
		if taken >= fewestIdleSamples && !suspect {
			break
		}
		time.Sleep(idleSampleInterval)
	}
	return nil
}
