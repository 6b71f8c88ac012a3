package engine

import (
	"context"
	"errors"
)

func (p *player) load(context.Context, *playing) error { return errors.ErrUnsupported }
