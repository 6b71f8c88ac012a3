package site

import (
	"context"
	"errors"
)

// Deployment is a master that someone else runs. The site then has no daemons: only its shards, and a first host
// from which to reach the master.
type Deployment struct{ Address string }

func (s *Site) attach(context.Context) error { return errors.ErrUnsupported }
