package load

import (
	"context"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/load/publisher"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/pace"
)

const (
	// A master has recovered once it has answered calmProbes in a row within promptly each, with no minion away or resending.
	calmProbes = 3
	promptly   = time.Second
	// probeTimeout lets a probe wait its turn in the master's queue, so that probes do not add to it.
	probeTimeout = 15 * time.Second
)

// DefaultRecoveryLimit is how long a master gets to recover.
const DefaultRecoveryLimit = 5 * time.Minute

// recovery watches a master from the moment at which the last operation of a stage has started.
type recovery struct {
	record.LoadRecovery
	stop func()
	done chan struct{}
}

func (d *Driver) watchRecovery(ctx context.Context, workload *plan.Workload) *recovery {
	r := &recovery{done: make(chan struct{})}
	ctx, r.stop = context.WithCancel(ctx)
	go func() {
		defer close(r.done)
		off := time.Now()
		var since time.Time
		for turn, calm := 0, 0; calm < calmProbes; turn++ {
			if r.Took = time.Since(off); r.Took > d.RecoveryLimit && calm == 0 {
				return
			}
			start, resends := time.Now(), d.totals.resends()
			why := d.probe(ctx, workload, turn)
			took := time.Since(start)
			if r.Cut = !pace.Until(ctx, start.Add(promptly)); r.Cut {
				return
			}
			switch {
			case why != "":
			case took > promptly:
				why = "the master took more than a second to answer one minion"
			case d.totals.resends() > resends:
				why = "minions were still sending requests again"
			case int(d.online.Load()) < d.roster.count():
				why = "minions were still disconnected"
			}
			if calm++; why != "" {
				calm, r.Symptom = 0, why
			} else if calm == 1 {
				since = start
			}
		}
		r.Recovered, r.Took, r.Symptom = true, since.Sub(off), ""
	}()
	return r
}

// probe pings one minion if the workload publishes jobs, and else has it fire an event. It says what went wrong.
func (d *Driver) probe(ctx context.Context, workload *plan.Workload, turn int) string {
	minions := d.roster.lend(turn, 1)
	defer d.roster.giveBack(minions)
	if len(minions) == 0 {
		return "no minion was signed in"
	}
	at := slices.IndexFunc(workload.Operations, func(op plan.Operation) bool { return op.Job != nil && d.rig.Lacks(op) == "" })
	if at < 0 {
		outcome, err := d.hostOf(minions[0]).Act(ctx, agent.Action{Minion: minions[0], Kind: plan.MinionEvent, Timeout: probeTimeout})
		if err != nil || outcome != (agent.Outcome{}) {
			return "the master did not take a minion's event"
		}
		return ""
	}
	answers, err := d.rig.Publisher.Call(ctx, publisher.Job{
		Function: "test.ping", Minions: minions, Client: workload.Operations[at].Job.Client, Async: true, Timeout: probeTimeout,
	})
	if err == nil && answers.JID != "" {
		_, err = d.rig.Publisher.Doubled(ctx, answers.JID)
	}
	if err != nil || len(answers.Returns) == 0 {
		return "a ping of one minion got no answer"
	}
	return ""
}

// awaitRecovery goes on reading the hosts until the master has recovered or its time is up, and records which.
func (s *stage) awaitRecovery(ctx context.Context, status Status) {
	s.meter, status.Recovering = newMeter(s.workload.Measured(), s.totals), true
	clock := s.startClock(ctx, status)
	<-s.recovery.done
	clock.stop(ctx)
	s.journal.Add(record.Entry{Load: &record.Load{Step: status.Step, Recovery: &s.recovery.LoadRecovery}})
}
