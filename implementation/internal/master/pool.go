package master

import (
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/workpool"
)

// elasticPool never makes a request wait for another to end.
// The transport bounds how many requests each connection has in flight.
type elasticPool struct {
	tasks   *sync.WaitGroup
	workers workpool.Pool
}

func (p *elasticPool) Dispatch(handle func()) {
	p.tasks.Add(1)
	p.workers.Go(func() {
		defer p.tasks.Done()
		handle()
	})
}
