package client

import (
	"errors"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
)

// Errors to look for with [errors.Is]. Their texts may change.
var (
	// ErrNoMinions says that the target named no accepted minion, so nothing was published.
	ErrNoMinions = localclient.ErrNoMinions
	// ErrMasterDown says that the request never reached the master, so trying again is safe.
	ErrMasterDown = localclient.ErrMasterDown
	// ErrNoReply says that the request was sent and no answer came. The master may still carry it out.
	ErrNoReply = localclient.ErrNoReply
	// ErrRefused says that the request was turned down, as for wrong credentials or an access rule.
	ErrRefused = errors.New("the request was refused")
	// ErrFailed says that a runner, a wheel function or a Caller's function failed, or does not exist.
	ErrFailed = errors.New("the function failed")
)

// public gives a refusal, whose own type is internal, a form that callers can test for.
func public(err error) error {
	if _, refused := errors.AsType[*localclient.RefusedError](err); refused {
		return fmt.Errorf("%w: %s", ErrRefused, err.Error())
	}
	return err
}

// partlyRun says that some minions have run a failed batch, so that nobody takes it to be safe to repeat.
func partlyRun(err error) error {
	if errors.Is(err, ErrMasterDown) || errors.Is(err, ErrRefused) {
		return fmt.Errorf("the batch stopped partway: %s", err.Error())
	}
	return err
}
