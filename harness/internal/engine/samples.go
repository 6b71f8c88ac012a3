package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/scenario"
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
	for _, host := range p.daemonHosts() {
		group.Go(func() error {
			samples, err := host.Settle(ctx)
			for _, sample := range samples {
				sample.Purpose, sample.Step, sample.Done = label.Purpose, label.Step, label.Done
				err = errors.Join(err, p.measureMore(ctx, &sample))
				p.Journal.Add(record.Entry{Sample: &sample})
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

// measureMore adds to a sample the costly measures that are needed.
func (p *Player) measureMore(ctx context.Context, sample *record.Sample) (err error) {
	asked := func(measures ...scenario.Measure) bool {
		return slices.ContainsFunc(p.Scenario.Needs.Measures[sample.Node], func(of scenario.Measure) bool { return slices.Contains(measures, of) })
	}
	if asked(scenario.CacheFiles, scenario.CacheBytes) {
		d := p.Site.Daemon(sample.Node)
		sample.Cache = &record.Cache{}
		*sample.Cache, err = d.Host.Weigh(ctx, d.CacheDir())
	}
	if err == nil && asked(scenario.Goroutines) {
		sample.Goroutines, err = p.Site.Daemon(sample.Node).Host.Goroutines(ctx, sample.Node)
		sample.Goroutines = cmp.Or(sample.Goroutines, record.Unreported)
	}
	return err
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
		for _, host := range p.daemonHosts() {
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
