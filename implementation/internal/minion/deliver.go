package minion

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// The time for which a result waits for a master that cannot be reached or cannot store it.
const (
	daemonPatience = 10 * time.Minute
	callerPatience = 30 * time.Second
)

// deliver sends a return to a master, or with nil to the current one, and outlasts its restart.
func (d *daemon) deliver(master *link, load *value.Map) {
	if d.cfg.Masterless() || !d.cfg.PublishReturns {
		return
	}
	d.via(master).sendReturn(d.deliveries, load, daemonPatience)
}

// sendReturn logs a return that it has to give up.
func (v view) sendReturn(ctx context.Context, load *value.Map, patience time.Duration) {
	deadline := time.Now().Add(patience)
	err := v.sendUntil(ctx, load, deadline)
	if errors.Is(err, transport.ErrTooLarge) {
		load = withField(withField(load, "return", "ERROR: the result could not be sent: "+err.Error()), "fun_args", []any{})
		load.Set("retcode", 1)
		load.Set("success", false)
		err = v.sendUntil(ctx, load, deadline)
	}
	if err != nil {
		slog.Error("A result did not reach the master", "jid", load.At("jid"), "error", err)
	}
}

// sendUntil sends a return until the master acknowledges it. Only the copies that the master may
// have announced count against return_retry_tries, so an outage does not use them up.
func (v view) sendUntil(ctx context.Context, load *value.Map, deadline time.Time) error {
	for tries, pause := v.cfg.ReturnTries, time.Second; ; pause = min(2*pause, v.cfg.ReturnWait()) {
		wait := v.cfg.ReturnWait()
		if tries == 1 { // no other copy will follow, so there is nothing to gain by hanging up
			wait = max(wait, v.cfg.RequestTimeout)
		}
		err := v.requestOnce(ctx, "_return", load, wait)
		unanswered, failed := errors.Is(err, protocol.ErrUnanswered), errors.Is(err, protocol.ErrFailed)
		if unanswered || failed {
			tries--
		}
		if err == nil || tries == 0 || isFinal(err) || time.Now().After(deadline) {
			return err
		}
		if failed {
			pause = wait
		}
		if unanswered {
			v.awaitMaster(ctx)
		} else if delay.Sleep(ctx, pause) != nil {
			return err
		}
	}
}

// isFinal reports whether every further copy would meet the same end.
func isFinal(err error) bool {
	return errors.Is(err, protocol.ErrDropped) || errors.Is(err, protocol.ErrRejected) || errors.Is(err, execution.ErrMasterless) ||
		errors.Is(err, transport.ErrTooLarge) || errors.Is(err, transport.ErrClosed)
}

// awaitMaster waits, for request_channel_timeout at most, until the master is no longer silent.
// A copy sent before that would vanish into the same outage, or lengthen the same queue.
func (v view) awaitMaster(ctx context.Context) {
	for deadline := time.Now().Add(v.cfg.RequestTimeout); ctx.Err() == nil && time.Now().Before(deadline); {
		if err := v.requestOnce(ctx, "_file_envs", nil, v.cfg.ReturnWait()); !errors.Is(err, protocol.ErrUnanswered) {
			return
		}
	}
}

func (v view) requestOnce(ctx context.Context, cmd string, load *value.Map, wait time.Duration) error {
	master, err := v.link()
	if err == nil {
		_, err = master.RequestOnce(ctx, cmd, load, wait)
	}
	return err
}
