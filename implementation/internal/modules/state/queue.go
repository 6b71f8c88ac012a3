package state

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// queuePoll is how often a queued run looks again. Runs of other processes cannot wake it.
const queuePoll = 200 * time.Millisecond

// awaitTurn refuses to run beside an earlier state run, or with queue waits for it. Looking only at
// earlier jobs means that of two that start together, exactly one goes ahead.
func awaitTurn(ctx context.Context, env *execution.Env, o options) error {
	queue := o.Queue
	if queue == nil {
		queue = env.Settings().StateQueue
	}
	earlier := otherRuns(env, true)
	if limit, ok := queue.(int64); queue == true || ok && int64(len(earlier)) < limit {
		for ; len(earlier) > 0; earlier = otherRuns(env, true) {
			if err := delay.Sleep(ctx, queuePoll); err != nil {
				return err
			}
		}
	}
	if len(earlier) > 0 && !o.Concurrent {
		return state.Errors(earlier)
	}
	return nil
}

func otherRuns(env *execution.Env, onlyEarlier bool) []string {
	runs := []string{}
	for _, job := range env.Running() {
		if own := job.JID == env.Job.JID; own && onlyEarlier {
			break
		} else if !own && strings.HasPrefix(job.Function, "state.") && job.Function != "state.running" {
			runs = append(runs, fmt.Sprintf(`The function "%s" is running as PID %d and was started at %s with jid %s`,
				job.Function, job.PID, startOf(job.JID), job.JID))
		}
	}
	return runs
}

func startOf(jid string) string {
	const seconds, microseconds = "20060102150405", 6
	if len(jid) < len(seconds)+microseconds {
		return ""
	}
	start, err := time.Parse(seconds, jid[:len(seconds)])
	if err != nil {
		return ""
	}
	return start.Format("2006, Jan 02 15:04:05") + "." + jid[len(seconds):][:microseconds]
}

func running(_ context.Context, env *execution.Env, _ function.NoArgs) ([]string, error) {
	return otherRuns(env, false), nil
}
