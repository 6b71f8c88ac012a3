// Package diff compiles a site's minions on two sides, which differ in their Salt or in the site's revision, and says
// what differs. Each side is a real master, and real minions that salt-call runs as one of the site's after another.
package diff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

// Side is a site on a Salt.
type Side struct {
	Own   *own.Site
	Place placement.Placement
}

// Options say what to compare.
type Options struct {
	Before, After Side
	Roster        own.Roster
	// Jobs is how many minions are compiled at once on each side.
	Jobs int
	// Each compiles every minion, and not one of each kind.
	Each     bool
	Accepted []Acceptance
	// Progress may be called concurrently.
	Progress func(activity string, done, total int)
}

// ErrDoesNotStart is wrapped if the first side's master does not start, so that there is nothing to compare with.
var ErrDoesNotStart = errors.New("the site does not start")

// comparison is one under way.
type comparison struct {
	Options
	sides [2]*side
	// free has the numbers of the pairs of real minions that are not in use.
	free  chan int
	alike *strings.Replacer
	// learner has every pillar value that either side gave.
	learner pillar.Learner

	mu sync.Mutex // guards what follows
	// pillars and states have each minion's findings, which minions that were compiled as one share.
	pillars, states map[string]*findings
	// served has the text of the files that minions fetched.
	served map[string]bool
	// steady has the lists of pillar keys that differed between the sides, and not between runs.
	steady map[string]bool
	// secrets are the pillar's values that stand under the name of one.
	secrets   map[string]bool
	compiled  int
	hasStates bool
	// master has what concerns no one minion.
	master findings
}

// findings are what one comparison came to, with the real values.
type findings struct {
	// of is the minion that was compiled.
	of          own.Member
	differences []difference
	gaps        []sitediff.Gap
	// kind is the same for minions whose pillar is, on both sides. It is zero if either has none.
	kind [sha256.Size]byte
	// functions are those that the pillar has the minion run.
	functions []string
}

// Run compares the sides. The report holds no secret. An interrupted run has one too, for the minions that it got to.
func Run(ctx context.Context, o Options) (sitediff.Report, error) {
	c := &comparison{
		Options: o, free: make(chan int, o.Jobs), pillars: map[string]*findings{}, states: map[string]*findings{},
		served: map[string]bool{}, steady: map[string]bool{}, secrets: map[string]bool{},
	}
	started := time.Now()
	working, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	problem, err := c.open(working, abort)
	if problem == nil && err == nil {
		problem = c.compare(working)
		problem = cmp.Or(context.Cause(working), problem)
	}
	if ctx.Err() != nil {
		problem, err = errors.New("the run was interrupted"), nil
	}
	for _, s := range c.sides {
		if s != nil {
			err = errors.Join(err, s.close(&c.learner))
		}
	}
	report, clean := c.report(problem)
	if report.Seconds = time.Since(started).Seconds(); errors.Is(err, ErrDoesNotStart) {
		return report, fmt.Errorf("%w: %s", ErrDoesNotStart, clean(strings.TrimPrefix(err.Error(), ErrDoesNotStart.Error()+": ")))
	}
	return report, err
}

// open starts both sides. The problem keeps them from being compared, and the error is one of input or of the harness.
func (c *comparison) open(ctx context.Context, abort func(error)) (problem, err error) {
	c.Progress("starting two masters", 0, 0)
	var failed, broke [2]error
	_ = both(func(i int) error {
		if c.sides[i], broke[i] = launch(ctx, [2]Side{c.Before, c.After}[i], c.Jobs); broke[i] == nil {
			failed[i] = c.sides[i].start(ctx, c.Roster.Members[0], abort)
		}
		return nil
	})
	switch {
	case errors.Join(broke[:]...) != nil:
		return nil, errors.Join(broke[:]...)
	case failed[0] != nil:
		return nil, fmt.Errorf("%w: %s on %s: %w", ErrDoesNotStart, c.Before.Own.Dir, c.Before.Place.Master, failed[0])
	case failed[1] != nil && c.Before.Own != c.After.Own && c.Before.Place.Master == c.After.Place.Master:
		return nil, fmt.Errorf("%w: %s on %s: %w", ErrDoesNotStart, c.After.Own.Dir, c.After.Place.Master, failed[1])
	case failed[1] != nil:
		c.master.differences = append(c.master.differences, difference{
			kind: sitediff.Compile, subject: sitediff.TheMaster, change: sitediff.Fails, detail: failed[1].Error(),
		})
		return errors.New("the second master did not start"), nil
	}
	var pairs []string
	for i, particular := range c.sides[1].Particulars() {
		pairs = append(pairs, particular, c.sides[0].Particulars()[i])
	}
	c.alike = strings.NewReplacer(pairs...)
	for i := range c.Jobs {
		c.free <- i
	}
	return nil, nil
}

func (c *comparison) compare(ctx context.Context) error {
	if err := c.comparePillars(ctx); err != nil {
		return err
	}
	if err := c.compareStates(ctx); err != nil {
		return err
	}
	return c.compareMasters(ctx)
}

// both does some work for the two sides at once.
func both(work func(side int) error) error {
	var group errgroup.Group
	for i := range 2 {
		group.Go(func() error { return work(i) })
	}
	return group.Wait()
}

// twice has both sides give a picture, and again if the first two differ in a way that may be noise.
func (c *comparison) twice(take func(side int) (*picture, error), isKnownSteady func([]difference) bool) (p pictures, err error) {
	round := func(run int) error {
		return both(func(i int) (err error) {
			p[i][run], err = take(i)
			return err
		})
	}
	if err := round(0); err != nil {
		return p, err
	}
	p[0][1], p[1][1] = p[0][0], p[1][0]
	if found := c.differences(p); slices.ContainsFunc(found, difference.mayBeNoise) && !isKnownSteady(found) {
		err = round(1)
	}
	return p, err
}

// settle gives some minions their findings, and counts those that have any.
func (c *comparison) settle(all map[string]*findings, activity string, members []own.Member, found *findings) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range members {
		all[m.ID] = found
	}
	c.Progress(activity, len(all), len(c.Roster.Members))
}
