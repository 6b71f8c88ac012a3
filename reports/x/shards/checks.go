package shards

import (
	"fmt"
	"maps"
	"slices"

	"github.com/saltsim/saltsim/reports/x/result"
)

// tolerableLag is the longest wait, in seconds, of a shard whose latencies are still believed.
const tolerableLag = 1.0

func (t totals) checks() []result.Check {
	checks := []result.Check{t.complete(), t.allSignedIn(), t.acknowledged(), t.keptUp()}
	for i, name := range []string{"shards-complete", "all-signed-in", "returns-acknowledged", "generator-kept-up"} {
		checks[i].Name = name
	}
	return checks
}

func verdict(v result.Verdict, format string, args ...any) result.Check {
	return result.Check{Verdict: v, Message: fmt.Sprintf(format, args...)}
}

func (t totals) complete() result.Check {
	var missing, unfinished []string
	for index := 1; index <= t.Shards; index++ {
		name := fmt.Sprintf("shard-%0*d", len(fmt.Sprint(t.Shards)), index)
		if r, found := t.latest[index]; !found {
			missing = append(missing, name)
		} else if !r.Ended {
			unfinished = append(unfinished, name)
		}
	}
	switch {
	case missing != nil:
		return verdict(result.Inconclusive, "%d of %d shards left no record: %s", len(missing), t.Shards, result.Ranges(missing))
	case unfinished != nil:
		return verdict(result.Inconclusive, "%d of %d shards still run or were killed: %s", len(unfinished), t.Shards, result.Ranges(unfinished))
	case t.restarts > 0:
		return verdict(result.Inconclusive, "%d records are of earlier starts of their shards, and their work is counted too", t.restarts)
	}
	return verdict(result.Pass, "all %d shards ran to their end", t.Shards)
}

func (t totals) allSignedIn() result.Check {
	for _, index := range slices.Sorted(maps.Keys(t.latest)) {
		r := t.latest[index]
		if r.SignedIn == r.Minions {
			continue
		}
		check := verdict(result.Fail, "%d of %d minions signed in; shard %d has %d of %d", t.signedIn, t.Minions, index, r.SignedIn, r.Minions)
		if r.Problem != "" {
			check.Message += ": " + r.Problem
		}
		if !r.Ended {
			check.Verdict = result.Inconclusive
		}
		return check
	}
	if t.signedIn < t.Minions {
		return verdict(result.Inconclusive, "%d of %d minions signed in, and the others are in shards without a record", t.signedIn, t.Minions)
	}
	return verdict(result.Pass, "all %d minions signed in, and lost the master %d times", t.Minions, t.disconnects)
}

func (t totals) acknowledged() result.Check {
	// A minion's own scheduled runs return too, and belong to no job.
	failed := max(t.jobs.Undelivered, t.returns.Failed)
	switch jobs := t.jobs; {
	case failed > 0:
		check := verdict(result.Fail, "the master never acknowledged %d of %d returns",
			failed, max(jobs.Undelivered+jobs.Acknowledged, t.returns.Count))
		if t.returnFailure != "" {
			check.Message += ": " + t.returnFailure
		}
		return check
	case jobs.Acknowledged == 0:
		return verdict(result.Skip, "no job was answered; %d were other people's and ignored", jobs.Ignored)
	default:
		return verdict(result.Pass, "the master acknowledged all %d returns; %d jobs were still running, and %d were other people's and ignored",
			jobs.Acknowledged, jobs.Received-jobs.Acknowledged, jobs.Ignored)
	}
}

func (t totals) keptUp() result.Check {
	if t.generator.Lag > tolerableLag {
		return verdict(result.Inconclusive, "a shard was kept waiting for %.1f s, so the latencies may be its own; use more shards or machines", t.generator.Lag)
	}
	return verdict(result.Pass, "no shard was kept waiting for more than %.2f s", t.generator.Lag)
}
