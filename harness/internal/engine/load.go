package engine

import (
	"context"
	"errors"
)

func (p *player) load(context.Context, *playing) error { return errors.ErrUnsupported }

// LoadOptions are the settings of a load run.
type LoadOptions struct{}

type loadState struct{}

func (p *player) beginLoad(context.Context) error { return nil }
