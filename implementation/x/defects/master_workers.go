package defects

import (
	"context"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/master"
)

// workerQueue is how many requests may wait for one worker before their connections stop being read.
const workerQueue = 1 << 16

// workerPool is Salt's way of serving requests: worker_threads workers, each
// with a queue of its own, dealt to strictly in turn whether busy or not.
type workerPool struct {
	stopped <-chan struct{}
	queues  []chan func()
	dealt   atomic.Uint64
}

func newWorkerPool(ctx context.Context, services master.Services) master.Dispatcher {
	pool := &workerPool{stopped: ctx.Done()}
	for range max(services.Config.WorkerThreads, 1) {
		queue := make(chan func(), workerQueue)
		pool.queues = append(pool.queues, queue)
		services.Go(func() { pool.work(queue) })
	}
	return pool
}

func (p *workerPool) work(queue <-chan func()) {
	for {
		select {
		case handle := <-queue:
			handle()
		case <-p.stopped:
			return
		}
	}
}

func (p *workerPool) Dispatch(handle func()) {
	select {
	case p.queues[p.dealt.Add(1)%uint64(len(p.queues))] <- handle:
	case <-p.stopped:
	}
}
