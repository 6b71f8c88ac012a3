package master

import (
	"sync"
	"sync/atomic"
)

// maxIdleWorkers is how many goroutines stay, with their grown stacks, for later requests.
const maxIdleWorkers = 16

// elasticPool never makes a request wait: if no worker is idle, it starts one.
// The transport bounds how many requests each connection has in flight.
type elasticPool struct {
	stopped  <-chan struct{}
	tasks    *sync.WaitGroup
	handOver chan func()
	idle     atomic.Int32
}

func (p *elasticPool) Dispatch(handle func()) {
	select {
	case p.handOver <- handle:
	default:
		p.tasks.Go(func() {
			for ; handle != nil; handle = p.next() {
				handle()
			}
		})
	}
}

func (p *elasticPool) next() func() {
	defer p.idle.Add(-1)
	if p.idle.Add(1) > maxIdleWorkers {
		return nil
	}
	select {
	case handle := <-p.handOver:
		return handle
	case <-p.stopped:
		return nil
	}
}
