package explore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/explore/schedule"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const tracebackCheck = "no-tracebacks"

// played is one run of a schedule.
type played struct {
	schedule.Schedule
	target  int
	outcome result.Scenario
	verdict result.Verdict
	// broken is the first check that failed, or else one that gave no verdict.
	broken result.Check
	// signature tells one bug from another, and traceback is the one that it names, if it does.
	signature, traceback string
	reached              []string
}

// play runs a schedule. A traceback counts only once a run of it with no trouble has been seen to lack it.
func (e *explorer) play(ctx context.Context, s schedule.Schedule, target int, name string) (played, error) {
	e.update(func() { s.Usual = slices.Clone(e.usual[target]) })
	p, kept, err := e.playOnce(ctx, s, target, name)
	if err != nil {
		return p, err
	}
	if fresh := tracebacks(kept, s.Usual); len(fresh) > 0 && !e.isClaimed(fresh[0].Trace) && ctx.Err() == nil {
		calm, calmRecord, err := e.playOnce(ctx, s.Calm(), target, name+"-calm")
		if err := errors.Join(err, e.drop(calm)); err != nil {
			return p, err
		}
		e.update(func() {
			for _, notice := range tracebacks(calmRecord, e.usual[target]) {
				e.usual[target] = append(e.usual[target], notice.Trace)
			}
			p.Usual = slices.Clone(e.usual[target])
		})
	}
	p.judge(kept)
	return p, nil
}

func (e *explorer) isClaimed(trace string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Keys(e.claimed)), func(signature string) bool { return strings.HasSuffix(signature, trace) })
}

func (e *explorer) playOnce(ctx context.Context, s schedule.Schedule, target int, name string) (played, *record.Record, error) {
	entry, err := entryOf(s, name, "")
	if err != nil {
		return played{}, nil, run.InternalError{Err: err}
	}
	outcome, kept, err := e.runner.PlayAlone(ctx, entry, target, fmt.Sprint("play-", e.plays.Add(1)))
	return played{Schedule: s, target: target, outcome: outcome}, kept, err
}

// tracebacks lists those of a record that are not usual, by their signatures.
func tracebacks(of *record.Record, usual []string) (found []*record.Notice) {
	if of == nil {
		return nil
	}
	for _, entry := range of.Entries.Of(record.Others) {
		if notice := entry.Notice; notice != nil && notice.Trace != "" && !slices.Contains(usual, notice.Trace) {
			found = append(found, notice)
		}
	}
	slices.SortStableFunc(found, func(a, b *record.Notice) int { return strings.Compare(a.Trace, b.Trace) })
	return found
}

func (p *played) judge(kept *record.Record) {
	if p.verdict, p.broken = result.Inconclusive, (result.Check{Message: p.outcome.Reason}); kept == nil {
		return
	}
	fresh := tracebacks(kept, p.Usual)
	// A fault that met no traffic is for the tally, and spoils nothing else.
	checks := slices.DeleteFunc(slices.Clone(p.outcome.Checks), func(c result.Check) bool {
		return c.Name == tracebackCheck && c.Verdict == result.Fail && len(fresh) == 0 || check.IsOfIdleFault(c)
	})
	p.broken = slices.MinFunc(checks, func(a, b result.Check) int { return result.Gravity(a.Verdict, b.Verdict) })
	p.verdict, p.reached = p.broken.Verdict, situationsIn(kept)
	if p.verdict != result.Fail {
		return
	}
	p.signature, _ = schedule.Invariant(p.broken.Name)
	if len(fresh) > 0 {
		p.signature, p.traceback = p.signature+": "+fresh[0].Trace, fresh[0].Text
		if p.broken.Name == tracebackCheck {
			// The check's own words may be of one that has turned out to be usual.
			p.broken.Message = "a traceback was logged: " + fresh[0].Trace
		}
	}
}

// The situations that a record can show to have been reached.
const (
	hitJob          = "a fault lands inside a job"
	hitSignIn       = "a fault lands inside a sign-in"
	hitReconnection = "a fault lands inside a reconnection"
	overlapped      = "two faults overlap"
)

func tookEffect(fault string) string { return "the fault " + fault + " takes effect" }

func situationsIn(kept *record.Record) (reached []string) {
	const reconnecting = 1500 * time.Millisecond
	var ledger record.Ledger
	inForce, lastEnd, owed := 0, -reconnecting, 0
	for _, entry := range kept.Entries.Of(record.LedgerKinds | record.Others) {
		// A fault's excuse comes just before it, and takes the returns that it holds up off the ledger.
		if entry.Excuse == nil {
			owed = ledger.Outstanding()
		} else {
			owed = max(owed, ledger.Outstanding())
		}
		if entry.Excuse != nil && !entry.Excuse.End && entry.Excuse.Effect != record.EarlyTry && owed > 0 {
			reached = append(reached, hitJob)
		}
		switch ledger.Add(entry); {
		case entry.Start != nil && inForce > 1:
			reached = append(reached, hitSignIn)
		case entry.Fault == nil:
		case entry.Fault.End:
			if inForce, lastEnd = inForce-1, entry.At; entry.Fault.Fired {
				reached = append(reached, tookEffect(entry.Fault.Kind))
			}
		case inForce > 0:
			inForce, reached = inForce+1, append(reached, overlapped)
		default:
			if inForce++; entry.At-lastEnd < reconnecting {
				reached = append(reached, hitReconnection)
			}
		}
	}
	return reached
}
