package deployment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/load/publisher"
	"github.com/saltsim/saltsim/harness/internal/run/shell"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/pace"
)

const (
	presentingAtOnce = 8
	presentLimit     = time.Minute
	acceptancePoll   = time.Second
	// keyLimit bounds a change to the master's keys, which takes it a moment for each.
	keyLimit = 5 * time.Minute
)

const rotationWarning = "deleting keys makes the master rotate its AES key, and the whole real fleet then signs in again"

// WhyNoRotation explains DeleteLine.
const WhyNoRotation = "without --rotate-aes-key=False, " + rotationWarning

// AcceptLine is the command that accepts a fleet's keys, and no other whose id merely starts as theirs do.
func AcceptLine(prefix string, minions int) string { return saltKeyLine(prefix, minions, "-a") }

// DeleteLine is the command that deletes them, and leaves the real fleet alone.
func DeleteLine(prefix string, minions int) string {
	return saltKeyLine(prefix, minions, "--rotate-aes-key=False", "-d")
}

// saltKeyLine has salt-key list the keys and ask first.
func saltKeyLine(prefix string, minions int, flags ...string) string {
	var commands []string
	for digits := len(fleet.ID("", 1)); digits <= len(fleet.ID("", minions)); digits++ {
		commands = append(commands, shell.Line(slices.Concat([]string{"salt-key"}, flags, []string{prefix + strings.Repeat("[0-9]", digits)})...))
	}
	return strings.Join(commands, "; ")
}

// ErrStillPending says that nobody accepted the keys in time.
var ErrStillPending = errors.New("the keys are still pending")

// Keys looks after the fleet's keys on the master.
type Keys struct {
	*Deployment
	// Accept and Delete have saltsim do it, where it otherwise prints the command.
	Accept, Delete bool
	// Wait is how long someone has to accept them.
	Wait     time.Duration
	Say      func(format string, args ...any)
	Progress func(activity string, done, total int)

	presented bool
}

// Admit returns once the master accepts the fleet. Whatever it returns, the caller must call Remove.
// Keys are presented before the run, so that no figure includes the wait for a person.
func (k *Keys) Admit(ctx context.Context) error {
	accepted, err := k.accepted(ctx, answerLimit)
	if err != nil {
		return err
	}
	if err := k.checkSameMaster(ctx); err != nil {
		return err
	}
	if !accepted {
		if err := k.present(ctx); err != nil {
			return err
		}
		if err := k.awaitAcceptance(ctx); err != nil {
			return err
		}
	}
	return k.checkPublishPort(ctx)
}

// accepted asks for the first minion and the last.
func (k *Keys) accepted(ctx context.Context, limit time.Duration) (bool, error) {
	first, err := k.signIn(ctx, 1, limit)
	if k.presented = k.presented || err == nil || ctx.Err() != nil; err != nil || !first {
		return false, err
	}
	return k.signIn(ctx, k.Minions, limit)
}

// checkSameMaster keeps jobs from going to one master while the fleet waits at another.
// An account that may not list keys cannot tell, and need not.
func (k *Keys) checkSameMaster(ctx context.Context) error {
	if !k.CanPublish() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	found := -1
	err := k.withOurKeys(ctx, func(_ context.Context, _ *publisher.Publisher, ours publisher.Keys) error {
		found = ours.Count()
		return nil
	})
	if found == 0 {
		return fmt.Errorf("the config folder or salt-api belongs to another master than %s: it has not seen the keys", k.Address)
	} else if err != nil && (k.Accept || k.Delete) {
		return fmt.Errorf("cannot manage keys: %w", err)
	}
	return nil
}

func (k *Keys) present(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(presentingAtOnce)
	for minion := 1; minion <= k.Minions && ctx.Err() == nil; minion++ {
		k.Progress("presenting keys", minion, k.Minions)
		group.Go(func() error {
			_, err := k.signIn(ctx, minion, presentLimit)
			return err
		})
	}
	return group.Wait()
}

func (k *Keys) awaitAcceptance(ctx context.Context) error {
	if k.Accept {
		err := k.withOurKeys(ctx, func(ctx context.Context, p *publisher.Publisher, ours publisher.Keys) error {
			k.Say("accepting %d keys", len(ours[publisher.PendingKeys]))
			return p.Accept(ctx, ours)
		})
		if err != nil {
			return fmt.Errorf("cannot accept the keys: %w", err)
		}
	} else {
		k.Say("the keys of the %d virtual minions are pending: a master serves no minion until its key is accepted", k.Minions)
		k.Say("waiting up to %s; on the master, run:", k.Wait)
		k.Say("    %s", AcceptLine(k.Prefix, k.Minions))
	}
	for deadline := time.Now().Add(k.Wait); ; {
		if accepted, err := k.accepted(ctx, presentLimit); accepted || err != nil {
			return err
		} else if time.Now().After(deadline) {
			return fmt.Errorf("%w after %s", ErrStillPending, k.Wait)
		}
		pace.Until(ctx, time.Now().Add(acceptancePoll))
	}
}

// Remove deletes the fleet's keys, or says how to. It goes on after an interruption.
func (k *Keys) Remove(ctx context.Context) {
	if !k.presented {
		return
	}
	if k.Delete {
		err := k.withOurKeys(context.WithoutCancel(ctx), func(ctx context.Context, p *publisher.Publisher, ours publisher.Keys) error {
			if ours.Count() == 0 {
				return errors.New("none is listed")
			}
			k.Say("deleting this run's %d keys; %s", ours.Count(), rotationWarning)
			return p.Delete(ctx, ours)
		})
		if err == nil {
			return
		}
		k.Say("cannot delete the keys: %v", err)
	}
	k.Say("this run's keys are still on the master; to remove them, run there:")
	k.Say("    %s", DeleteLine(k.Prefix, k.Minions))
	k.Say("warning: %s", WhyNoRotation)
}

func (k *Keys) withOurKeys(ctx context.Context, use func(context.Context, *publisher.Publisher, publisher.Keys) error) error {
	ctx, cancel := context.WithTimeout(ctx, keyLimit)
	defer cancel()
	p, err := publisher.Open(ctx, publisher.Config{Access: k.Access, Prefix: k.Prefix})
	if err != nil {
		return err
	}
	defer p.Close()
	ours, err := p.OurKeys(ctx, k.Minions)
	if err != nil {
		return err
	}
	return use(ctx, p, ours)
}
