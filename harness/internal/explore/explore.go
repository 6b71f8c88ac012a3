// Package explore plays random schedules, and turns those that break an invariant into small scenarios.
package explore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/explore/schedule"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Options say how far to explore.
type Options struct {
	Seed uint64
	// Budget is the time after which nothing new is begun, and Schedules how many are played at most. Either may be 0.
	Budget    time.Duration
	Schedules int
	// Known has the signatures that are no news.
	Known []Known
	// Status may be called concurrently. Found is told of each finding once it is final.
	Status func(Status)
	Found  func(Finding)
}

// Status is how far an exploration has come.
type Status struct {
	Schedules, Findings, Shrinking int
	// Left is 0 without a budget.
	Left time.Duration
}

type explorer struct {
	Options
	runner   *run.Runner
	deadline time.Time
	drawn    atomic.Int64
	plays    atomic.Int64

	mu        sync.Mutex // guards what follows
	report    Report
	shrinking int
	// waiting has the failures with a new signature that no worker has taken up yet.
	waiting []played
	// claimed has the signatures that are, or are being made into, findings.
	claimed map[string]bool
	// usual has, for each target, the tracebacks of runs with no trouble.
	usual map[int][]string
}

// Example is a trial like those that will be played, by which a runner can be checked before it is used.
func Example(o *run.Options) (run.Trial, error) {
	entry, err := entryOf(schedule.Draw(0, 0, false), "schedule", "")
	return o.SingleTrial(entry, o.Defect), err
}

func entryOf(s schedule.Schedule, name, summary string) (entry catalog.Entry, err error) {
	entry.Source = catalog.Source{Path: name, Dir: "."}
	if entry.Source.Text, err = s.Text(name, summary); err == nil {
		entry.Scenario, err = entry.Source.Load(nil)
	}
	return entry, err
}

// Run explores with as many sites at once as the runner has jobs. An interruption keeps all that was found.
func Run(ctx context.Context, runner *run.Runner, o Options) (Report, error) {
	e := &explorer{Options: o, runner: runner, claimed: map[string]bool{}, usual: map[int][]string{}, report: newReport(o.Seed)}
	if o.Budget > 0 {
		e.deadline = time.Now().Add(o.Budget)
	}
	started := time.Now()
	if err := runner.PlaceMixes(ctx); err != nil {
		return e.report, err
	}
	group, working := errgroup.WithContext(ctx)
	for range runner.Jobs {
		group.Go(func() error { return e.work(working) })
	}
	err := group.Wait()
	e.report.Seconds = time.Since(started).Seconds()
	slices.SortFunc(e.report.Findings, func(a, b Finding) int { return strings.Compare(a.Signature, b.Signature) })
	return e.report, err
}

// work plays schedules and follows up failures.
func (e *explorer) work(ctx context.Context) (err error) {
	for err == nil {
		if failed, found := e.takeFailure(e.Budget > 0 && time.Until(e.deadline) > e.Budget/2); found {
			err = e.followUp(ctx, failed)
		} else if n := int(e.drawn.Add(1)); ctx.Err() == nil && !e.isLate() && (e.Schedules == 0 || n <= e.Schedules) {
			err = e.explore(ctx, n)
		} else if failed, found := e.takeFailure(false); found {
			err = e.followUp(ctx, failed)
		} else {
			break
		}
	}
	return err
}

func (e *explorer) isLate() bool { return e.Budget > 0 && time.Now().After(e.deadline) }

// update changes what the explorer knows, and tells its status.
func (e *explorer) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	status := Status{Schedules: e.report.Schedules, Findings: len(e.report.Findings), Shrinking: e.shrinking + len(e.waiting)}
	if e.Budget > 0 {
		status.Left = max(time.Second, time.Until(e.deadline).Round(time.Second))
	}
	e.Status(status)
}

// explore plays the nth schedule, and follows up what it breaks.
func (e *explorer) explore(ctx context.Context, n int) error {
	targets := len(e.runner.Targets)
	s, target := schedule.Draw(e.Seed, n, targets > 1), n%targets
	if s.Site.MasterTarget != "" {
		target = max(1, target)
	}
	p, err := e.play(ctx, s, target, fmt.Sprint("schedule-", n))
	if err != nil || ctx.Err() != nil {
		return err
	}
	e.update(func() { e.report.count(s, p) })
	switch p.verdict {
	case result.Fail:
		return e.queue(p)
	case result.Pass:
		return e.drop(p)
	}
	return nil
}

// drop removes the record and the logs of a play that nothing is going to refer to.
func (e *explorer) drop(p played) error {
	for _, record := range p.outcome.Records {
		if err := os.RemoveAll(filepath.Join(e.runner.Out, filepath.Dir(record))); err != nil {
			return err
		}
	}
	return nil
}
