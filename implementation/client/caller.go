package client

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/minion"
)

// A Caller runs execution functions in this process, as the minion of this host. No minion daemon has to run.
type Caller struct{ caller *minion.Caller }

// NewCaller reads the minion configuration file at path, such as /etc/salt/minion, and loads grains and pillar.
// Unless that configuration is masterless it signs in to the master, which must have accepted the minion's key.
// ctx covers only this setting up. The caller must close the result.
func NewCaller(ctx context.Context, path string) (*Caller, error) {
	if err := checkConfig(path); err != nil {
		return nil, err
	}
	cfg, err := config.LoadMinion(path)
	if err != nil {
		return nil, err
	}
	caller, err := minion.NewCaller(ctx, cfg, minion.Parts{})
	if err != nil {
		return nil, err
	}
	return &Caller{caller}, nil
}

// Call runs a function, such as grains.get, and returns its result. args may include [Keywords].
// With [ErrFailed] it still returns any result, such as that of a state run in which a state failed.
func (c *Caller) Call(ctx context.Context, name string, args ...any) (any, error) {
	result := c.caller.Run(ctx, name, arguments(args))
	switch {
	case result.Err != nil:
		return nil, fmt.Errorf("%w: %w", ErrFailed, result.Err)
	case result.Retcode != 0:
		return result.Value, fmt.Errorf("%w with retcode %d", ErrFailed, result.Retcode)
	}
	return result.Value, nil
}

// Close disconnects from the master and ends any Python process that extensions needed.
func (c *Caller) Close() error {
	c.caller.Close()
	return nil
}
