package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/load/publisher"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// doubleGrace is how long the last job of a stage is watched for doubled returns. Others are until their timeout.
const doubleGrace = 500 * time.Millisecond

// call publishes a job, times its returns and accounts for each of them.
func (s *stage) call(ctx context.Context, op plan.Operation, minions []int, due time.Time) {
	job := publisher.Job{Function: op.Job.Function, Minions: minions, Everyone: op.Job.Minions == 0, Client: op.Job.Client, Async: op.Job.Async, Timeout: op.Timeout}
	for _, arg := range op.Job.Args {
		job.Args = append(job.Args, arg.JSON())
	}
	answers, err := s.rig.Publisher.Call(ctx, job)
	if s.lost(err) {
		return
	}
	s.meter.locked(func() { s.meter.polled += answers.Polled })
	missing := s.time(op, minions, answers, time.Since(due))
	if answers.JID == "" {
		return
	}
	fates, err := s.fates(ctx, answers.JID, missing)
	if s.lost(err) {
		return
	}
	s.accounts.Go(func() {
		select {
		case <-time.After(time.Until(due.Add(op.Timeout))):
		case <-s.closing:
		}
		ctx, cancel := closingContext(ctx)
		defer cancel()
		if doubled, err := s.rig.Publisher.Doubled(ctx, answers.JID); !s.lost(err) {
			s.account(answers.JID, len(answers.Returns), fates, slices.DeleteFunc(doubled, func(minion int) bool { return missing[minion] }))
		}
	})
}

// time counts a job's latencies, and returns the minions whose answer did not come.
func (s *stage) time(op plan.Operation, minions []int, answers publisher.Answers, took time.Duration) (missing map[int]bool) {
	if answers.Published && answers.JID == "" {
		s.meter.fail(plan.PublishOperation, 1, op.Timeout, answers.Failure)
	} else if answers.Published {
		s.meter.succeed(plan.PublishOperation, took-answers.PublishedAgo, "")
	}
	missing = map[int]bool{}
	for _, minion := range minions {
		missing[minion] = true
	}
	var last time.Duration
	for _, first := range answers.Returns {
		delete(missing, first.Minion)
		s.meter.succeed(op.Name, took-first.Ago, first.Error)
		last = max(last, took-first.Ago)
	}
	if len(missing) == 0 {
		s.meter.succeed(op.Name+plan.AllSuffix, last, "")
		return nil
	}
	why := cmp.Or(answers.Failure, fmt.Sprintf("no return within %s", op.Timeout))
	s.meter.fail(op.Name, len(missing), op.Timeout, why)
	s.meter.fail(op.Name+plan.AllSuffix, 1, op.Timeout, why)
	return missing
}

// fates asks the minions how far they got with a job.
func (s *stage) fates(ctx context.Context, jid string, minions map[int]bool) (map[agent.Fate][]int, error) {
	byHost := map[*agent.Client][]int{}
	for minion := range minions {
		byHost[s.hostOf(minion)] = append(byHost[s.hostOf(minion)], minion)
	}
	byFate := map[agent.Fate][]int{}
	for host, asked := range byHost {
		fates, err := host.Fates(ctx, agent.Inquiry{JID: jid, Minions: asked})
		if err != nil {
			return nil, err
		}
		for i, fate := range fates {
			byFate[fate] = append(byFate[fate], asked[i])
		}
	}
	return byFate, nil
}

func (s *stage) account(jid string, arrived int, fates map[agent.Fate][]int, doubled []int) {
	lost := slices.Concat(fates[agent.Sent], fates[agent.Acknowledged])
	returns := record.LoadReturns{
		Delivered: arrived - len(doubled), Doubled: len(doubled), NeverReceived: len(fates[agent.NeverReceived]),
		Unanswered: len(fates[agent.Received]), Lost: len(lost), Unacknowledged: len(fates[agent.Sent]),
	}
	classes := map[string][]int{
		"never received by": fates[agent.NeverReceived], "unanswered by": fates[agent.Received], "doubled from": doubled, "lost from": lost,
	}
	var parts []string
	for _, class := range slices.Sorted(maps.Keys(classes)) {
		var ids []string
		for _, minion := range classes[class] {
			ids = append(ids, s.rig.Of(minion))
		}
		if len(ids) > 0 {
			parts = append(parts, class+" "+result.Ranges(ids))
		}
	}
	example := ""
	if len(parts) > 0 {
		example = fmt.Sprintf("job %s: %s", jid, strings.Join(parts, "; "))
	}
	s.meter.account(returns, example)
}
