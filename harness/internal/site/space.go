package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/reports/x/record"
)

// lastLookTimeout is for a host that no longer answers.
const lastLookTimeout = 30 * time.Second

// ErrOutOfSpace is wrapped when the temporary folder is too full for a site's hosts to start.
var ErrOutOfSpace = errors.New("the site ran out of space")

// blameSpace explains a failure to launch by a full temporary folder, if that is what happened.
func (s *Site) blameSpace(err error) error {
	if err == nil || s.spec.Runtime.Name() != "process" {
		return err
	} else if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || agent.IsFull(os.TempDir()) {
		return fmt.Errorf("%w: the temporary folder %s is full; free some, or set TMPDIR\n%w", ErrOutOfSpace, os.TempDir(), err)
	}
	return err
}

// recordSpace asks every host at the end, since the run may have stopped before one's own report came.
func (s *Site) recordSpace() {
	ctx, cancel := context.WithTimeout(context.Background(), lastLookTimeout)
	defer cancel()
	var asked sync.WaitGroup
	for _, host := range s.hosts {
		if host.Host == nil {
			continue
		}
		asked.Go(func() {
			gaps, _ := host.OutOfSpace(ctx) // A host that has been lost has its gap already.
			for _, gap := range gaps {
				s.spec.Journal.Add(record.Entry{Gap: &gap})
			}
		})
	}
	asked.Wait()
}
