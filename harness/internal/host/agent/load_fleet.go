package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// eventBytes is about what a beacon sends.
const eventBytes = 200

// Action is something that one minion is to start.
type Action struct {
	Minion  int
	Kind    string
	Timeout time.Duration
}

// Outcome is how an operation ended. The zero Outcome is success.
type Outcome struct {
	Offline bool
	// Failure is why no answer came, and Error what was wrong with one that did.
	Failure, Error string
}

func outcomeOf(ctx context.Context, err error) Outcome {
	answered, isAnswer := errors.AsType[fleet.ErrorResult](err)
	switch {
	case err == nil:
		return Outcome{}
	case isAnswer:
		line, _, _ := strings.Cut(answer.Failure(value.NewMap("retcode", answered.Retcode, "return", answered.Result), ""), "\n")
		return Outcome{Error: line}
	case errors.Is(err, fleet.ErrOffline):
		return Outcome{Offline: true}
	case ctx.Err() != nil:
		return Outcome{Failure: "no answer in time"}
	}
	return Outcome{Failure: err.Error()}
}

// withMinion finds a minion by its number in the whole fleet.
func (a *Agent) withMinion(number int, use func(s *shard, index int)) error {
	s := a.runningShard()
	if s == nil || s.watch == nil || number < s.watch.minions.First || number >= s.watch.minions.First+s.watch.minions.Count {
		return fmt.Errorf("minion %d of a plan does not run here", number)
	}
	use(s, number-s.watch.minions.First)
	return nil
}

// JoinMinion returns once the minion has joined, been turned away, or been told to leave.
func (a *Agent) JoinMinion(number int, outcome *Outcome) error {
	return a.withMinion(number, func(s *shard, i int) {
		s.watch.asked.Store(s.fleet.ID(i), true)
		*outcome = outcomeOf(a.ctx, s.fleet.JoinAndWait(a.ctx, i))
	})
}

// LeaveMinion disconnects a minion, and says why minions were last kept waiting.
func (a *Agent) LeaveMinion(number int, waiting *string) error {
	return a.withMinion(number, func(s *shard, i int) {
		*waiting = s.watch.whyWaiting()
		s.fleet.Leave(i)
	})
}

// Act runs one operation of a minion.
func (a *Agent) Act(action Action, outcome *Outcome) error {
	ctx, cancel := context.WithTimeout(a.ctx, action.Timeout)
	defer cancel()
	return a.withMinion(action.Minion, func(s *shard, i int) { *outcome = outcomeOf(ctx, act(ctx, s.fleet, i, action.Kind)) })
}

func act(ctx context.Context, f *fleet.Fleet, i int, kind string) error {
	switch kind {
	case plan.MinionEvent:
		return f.Event(ctx, i, "saltsim/load/"+f.ID(i), eventBytes)
	case plan.MinionMine:
		return f.Mine(ctx, i)
	case plan.MinionMineGet:
		return f.MineGet(ctx, i)
	case plan.MinionPillar:
		return f.Pillar(ctx, i)
	case plan.MinionHighstate:
		return f.Highstate(ctx, i)
	}
	return fmt.Errorf("a minion cannot do %q", kind)
}

// Inquiry asks after some minions' part in a job.
type Inquiry struct {
	JID     string
	Minions []int
}

// Fates answers an inquiry, in its order.
func (a *Agent) Fates(inquiry Inquiry, fates *[]Fate) error {
	for _, number := range inquiry.Minions {
		if err := a.withMinion(number, func(s *shard, i int) { *fates = append(*fates, s.watch.fate(inquiry.JID, s.fleet.ID(i))) }); err != nil {
			return err
		}
	}
	return nil
}
