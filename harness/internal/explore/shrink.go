package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/explore/schedule"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	// replays is how often a failure may be played to see it again, and how often a finding is for its hit rate.
	replays = 3
	// shrinkPlays bounds the search for a smaller schedule.
	shrinkPlays = 14
)

// queue keeps a failure to be followed up, unless its signature is known or has been met already.
func (e *explorer) queue(failed played) error {
	var isNew bool
	e.update(func() {
		known := slices.IndexFunc(e.Known, func(k Known) bool { return k.matches(failed.signature) })
		if isNew = known < 0 && !e.claimed[failed.signature]; known >= 0 {
			e.report.Known[failed.signature]++
		} else if isNew {
			e.waiting = append(e.waiting, failed)
		}
		e.claimed[failed.signature] = true
	})
	if !isNew {
		return e.drop(failed)
	}
	return nil
}

// takeFailure gives the next to follow up. That takes many runs, so the first few bugs of a Salt could hide the rest.
// Early in the budget it therefore leaves half of the workers to draw, and leaves waiting what is only a traceback.
func (e *explorer) takeFailure(isEarly bool) (failed played, found bool) {
	e.update(func() {
		next := slices.IndexFunc(e.waiting, func(p played) bool { return p.broken.Name != tracebackCheck })
		if found = len(e.waiting) > 0 && (!isEarly || next >= 0 && 2*e.shrinking < e.runner.Jobs); found {
			next = max(0, next)
			failed = e.waiting[next]
			e.waiting, e.shrinking = slices.Delete(e.waiting, next, next+1), e.shrinking+1
		}
	})
	return failed, found
}

// followUp makes a finding of a failure.
func (e *explorer) followUp(ctx context.Context, failed played) error {
	defer e.update(func() { e.shrinking-- })
	h := &hunt{explorer: e, best: failed, name: nameOf(failed.signature)}
	for h.attempts < replays && h.hits == 0 && ctx.Err() == nil {
		if err := h.replay(ctx); err != nil {
			return err
		}
	}
	if h.hits > 0 {
		if err := cmp.Or(h.shrink(ctx), h.measure(ctx)); err != nil {
			return err
		}
	}
	finding, err := h.save()
	e.update(func() {
		if h.hits > 0 {
			e.report.Findings = append(e.report.Findings, finding)
			return
		}
		// Another schedule may show it more reliably.
		delete(e.claimed, failed.signature)
		e.report.Unconfirmed = append(e.report.Unconfirmed, finding)
	})
	if err == nil {
		e.Found(finding)
	}
	return err
}

// hunt is the work on one signature.
type hunt struct {
	*explorer
	name string
	// best is the latest failure of the smallest schedule. hits and attempts count its replays.
	best           played
	hits, attempts int
	// shownOn and absentOn list the other targets.
	shownOn, absentOn []string
	// others are failures with another signature that were met on the way.
	others []string
}

// try reports whether a schedule fails as the best does, and if so makes it the best.
func (h *hunt) try(ctx context.Context, s schedule.Schedule) (bool, error) {
	p, err := h.play(ctx, s, h.best.target, h.name)
	if err != nil {
		return false, err
	} else if p.signature != h.best.signature {
		if p.signature != "" && !slices.Contains(h.others, p.signature) {
			h.others = append(h.others, p.signature)
			return false, nil // Its record stays.
		}
		return false, h.drop(p)
	}
	p, h.best = h.best, p
	return true, h.drop(p)
}

func (h *hunt) replay(ctx context.Context) error {
	hit, err := h.try(ctx, h.best.Schedule)
	if hit {
		h.hits++
	}
	if hit || ctx.Err() == nil {
		h.attempts++
	}
	return err
}

// shrink drops what follows the failure, then tries its last moves alone, then drops ever smaller stretches.
func (h *hunt) shrink(ctx context.Context) (err error) {
	left := shrinkPlays
	keeps := func(moves []schedule.Move) (hit bool) {
		if left == 0 || err != nil || ctx.Err() != nil || h.isLate() || len(moves) == 0 || len(moves) == len(h.best.Moves) {
			return false
		}
		left--
		if hit, err = h.try(ctx, h.best.With(moves)); hit {
			h.hits, h.attempts = 1, 1
		}
		return hit
	}
	without := func(unwanted func(schedule.Move) bool) []schedule.Move {
		return slices.DeleteFunc(slices.Clone(h.best.Moves), unwanted)
	}
	if _, number := schedule.Invariant(h.best.broken.Name); number > 0 {
		if keeps(without(func(m schedule.Move) bool { return m.Number != number })) {
			return err
		}
		keeps(without(func(m schedule.Move) bool { return m.Number > number }))
		keeps(without(func(m schedule.Move) bool { return m.Purpose == schedule.Proof && m.Number != number }))
	} else {
		keeps(without(func(m schedule.Move) bool { return m.Purpose == schedule.Proof }))
	}
	for size := len(h.best.Moves) / 2; size > 0; size /= 2 {
		for from := 0; from < len(h.best.Moves); {
			if !keeps(slices.Delete(slices.Clone(h.best.Moves), from, min(from+size, len(h.best.Moves)))) {
				from += size
			}
		}
	}
	return err
}

// measure finds the hit rate, and plays the schedule on each other target.
func (h *hunt) measure(ctx context.Context) error {
	for h.attempts < replays && ctx.Err() == nil {
		if err := h.replay(ctx); err != nil {
			return err
		}
	}
	for target, name := range h.runner.Targets {
		if target == h.best.target || h.best.Site.MasterTarget != "" {
			continue
		}
		// One pass says little of a bug that does not always show.
		passes, wanted := 0, 1+h.attempts-h.hits
		for tries := 0; tries < wanted && tries == passes && ctx.Err() == nil; tries++ {
			p, err := h.play(ctx, h.best.Schedule, target, h.name)
			if err := errors.Join(err, h.drop(p)); err != nil {
				return err
			} else if p.signature == h.best.signature {
				h.shownOn = append(h.shownOn, name)
			} else if p.verdict == result.Pass {
				passes++
			}
		}
		if passes == wanted {
			h.absentOn = append(h.absentOn, name)
		}
	}
	return nil
}
