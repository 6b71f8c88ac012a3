package calibrate

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/load/publisher"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	pingsPerRound = 10
	// answerPatience is how long an idle site may keep an answer back, and reconnectLimit a minion stay away.
	answerPatience = 20 * time.Second
	reconnectLimit = time.Minute
)

// job is one that was published, and where the record was before that.
type job struct {
	jid  string
	from int
}

func (r *Rig) publish(ctx context.Context, s *side, function string) (published job, err error) {
	published.from = r.player.Journal.Entries().End()
	published.jid, err = r.master.Host.Publish(ctx, publisher.Announcement{Glob: s.prefix + "*", Function: function, Timeout: time.Minute})
	return published, err
}

// run waits for every minion's answer, or until no more come, and counts them as what.
func (r *Rig) run(ctx context.Context, s *side, function, what string) error {
	published, err := r.publish(ctx, s, function)
	if err != nil {
		return err
	}
	answered := map[string]bool{}
	_, err = r.player.Journal.Await(ctx, journal.Wait{
		From: published.from, Only: record.Events, Patience: answerPatience, Done: func() bool { return len(answered) >= r.size },
		Observe: func(_ int, entry record.Entry) bool {
			answers := entry.Event.IsReturn() && entry.Event.JID == published.jid
			if answers {
				answered[entry.Event.Minion] = true
			}
			return answers
		},
	})
	r.countAnswers(s, published, what)
	return err
}

// countAnswers adds a job's returns to the outcome, and gives the number of minions that sent more than one.
func (r *Rig) countAnswers(s *side, published job, what string) (repeating int) {
	copies, failed := map[string]int{}, map[string]bool{}
	for _, entry := range r.player.Journal.Entries().From(published.from).Of(record.Events) {
		if e := entry.Event; e.IsReturn() && e.JID == published.jid {
			if copies[e.Minion]++; copies[e.Minion] == 2 {
				repeating++
			}
			if e.Failure != "" {
				failed[e.Minion] = true
			}
		}
	}
	s.expense.Outcome[what] += len(copies)
	if len(failed) > 0 {
		s.expense.Outcome["failed "+what] += len(failed)
	}
	return repeating
}

func (r *Rig) countStarts(ctx context.Context, s *side, from int) error {
	err := r.player.Site.CatchUp(ctx)
	started := map[string]bool{}
	for _, entry := range r.player.Journal.Entries().From(from).Of(record.Events) {
		if tag := entry.Event.Tag; strings.HasPrefix(tag, "salt/minion/"+s.prefix) && strings.HasSuffix(tag, "/start") {
			started[tag] = true
		}
	}
	s.expense.Outcome["start events"] += len(started)
	return err
}

func (r *Rig) startUp(ctx context.Context, s *side) error {
	if err := s.stop(ctx); err != nil {
		return err
	}
	from := r.player.Journal.Entries().End()
	if err := r.charge(ctx, s, shortQuiet, func() error { return s.start(ctx) }); err != nil {
		return err
	}
	return r.countStarts(ctx, s, from)
}

func (r *Rig) pings(ctx context.Context, s *side) error {
	return r.charge(ctx, s, shortQuiet, func() (err error) {
		for i := 0; i < pingsPerRound && err == nil; i++ {
			err = r.run(ctx, s, "test.ping", "answers")
		}
		return err
	})
}

func (r *Rig) highstate(ctx context.Context, s *side) error {
	return r.charge(ctx, s, shortQuiet, func() error { return r.run(ctx, s, "state.apply", "answers") })
}

// sync waits longer, since a real minion loads its modules again before it asks for its pillar.
func (r *Rig) sync(ctx context.Context, s *side) error {
	return r.charge(ctx, s, longQuiet/2, func() error {
		if err := r.run(ctx, s, "state.show_highstate", "answers"); err != nil {
			return err
		}
		return r.run(ctx, s, "saltutil.sync_all", "answers")
	})
}

func (r *Rig) signalWorkers(ctx context.Context, signal syscall.Signal) error {
	reached, err := r.master.Host.Signal(ctx, agent.Signalling{Node: r.master.Name, Process: "*MWorker-*", Signal: signal})
	if err == nil && reached == 0 {
		return errors.New("the master's workers cannot be told from its other processes; install setproctitle for its Python")
	}
	return err
}

// throughStall publishes a ping, and has the minions start on it while the master's workers are stopped.
func (r *Rig) throughStall(ctx context.Context, s *side) (published job, err error) {
	if err := s.hold(ctx); err != nil {
		return published, err
	}
	err = r.charge(ctx, s, shortQuiet, func() (err error) {
		published, err = r.publish(ctx, s, "test.ping")
		return err
	})
	if err == nil {
		err = r.signalWorkers(ctx, syscall.SIGSTOP)
	}
	if err = errors.Join(err, s.release(ctx)); err != nil {
		return published, err
	}
	if err := engine.Pause(ctx, r.stall); err != nil {
		return published, err
	}
	err = r.charge(ctx, s, longQuiet/2, func() error { return r.signalWorkers(ctx, syscall.SIGCONT) })
	return published, errors.Join(err, r.player.Site.CatchUp(ctx))
}

func (r *Rig) stalledReturn(ctx context.Context, s *side) error {
	published, err := r.throughStall(ctx, s)
	s.expense.Outcome["minions that answered repeatedly"] += r.countAnswers(s, published, "answers")
	return err
}

// rotation has the minions learn of a new key from a job while the workers are stopped, and pings them afterwards.
func (r *Rig) rotation(ctx context.Context, s *side) error {
	if err := r.rotateKey(ctx); err != nil {
		return err
	}
	published, err := r.throughStall(ctx, s)
	if err == nil {
		err = r.charge(ctx, s, shortQuiet, func() error { return r.run(ctx, s, "test.ping", "answers afterwards") })
	}
	r.countAnswers(s, published, "answers during the stall")
	return err
}

// rotateKey deletes a key that it has put there itself.
func (r *Rig) rotateKey(ctx context.Context) error {
	const retired = "saltsim-retired"
	from, rotated := r.player.Journal.Entries().End(), false
	if err := r.master.Host.Write(ctx, agent.File{Path: filepath.Join("master/pki/minions", retired), Text: "the key of a machine that is gone"}); err != nil {
		return err
	}
	if output, err := r.master.Within(time.Minute).Shell(ctx, "salt-key --yes --delete "+retired); err != nil {
		return err
	} else if output.Status != 0 {
		return fmt.Errorf("salt-key exited with %d\n%s", output.Status, agent.Tail(string(output.Stderr)))
	}
	_, err := r.player.Journal.Await(ctx, journal.Wait{
		From: from, Only: record.Events, Patience: 2 * time.Minute, Done: func() bool { return rotated },
		Observe: func(_ int, entry record.Entry) bool {
			rotated = rotated || entry.Event.Tag == "key"
			return rotated
		},
	})
	if err == nil && !rotated {
		return errors.New("the master did not rotate its key")
	}
	return errors.Join(err, engine.Pause(ctx, shortQuiet))
}

// restart kills the master. One that stops in good order closes its ports in turn, and real minions race it.
func (r *Rig) restart(ctx context.Context, s *side) error {
	if _, err := r.read(ctx); err != nil {
		return err
	}
	if err := r.bounce(ctx); err != nil {
		return err
	}
	if err := r.awaitSubscribers(ctx, s); err != nil {
		return err
	}
	// Requests count from the start, and CPU time from the first job on, since the master's own start would drown the rest.
	if err := r.awaitQuiet(ctx, &s.expense, longQuiet); err != nil {
		return err
	}
	// How often a minion asks while the master starts depends on how long that takes, which differs from one turn to the
	// next. The rotation compares those repeats, over a time that is fixed.
	s.expense.Requests["_auth"] = min(r.size, s.expense.Requests["_auth"])
	// The log has the events that came before the harness was listening again.
	s.expense.Outcome["signed in before the first job"] = s.expense.Requests["_auth"]
	s.expense.Outcome["announced themselves again"] = min(r.size, s.expense.Requests["_minion_event"])
	return r.charge(ctx, s, shortQuiet, func() error { return r.run(ctx, s, "test.ping", "answers") })
}

func (r *Rig) bounce(ctx context.Context) error {
	if err := r.player.Kill(ctx, r.master); err != nil {
		return err
	}
	if err := r.player.Start(ctx, r.master); err != nil {
		return err
	}
	// Its port is open long before its workers serve.
	_, err := r.master.Host.Publish(ctx, publisher.Announcement{Glob: "saltsim-nobody", Function: "test.ping", Timeout: quietLimit})
	return err
}

// awaitSubscribers leaves it to the next job to show the minions that stay away.
func (r *Rig) awaitSubscribers(ctx context.Context, s *side) error {
	for start := time.Now(); time.Since(start) < reconnectLimit; {
		if read, err := r.readInto(ctx, &s.expense); err != nil || read.Subscribers >= r.size {
			return err
		}
		if err := engine.Pause(ctx, lookInterval); err != nil {
			return err
		}
	}
	return nil
}
