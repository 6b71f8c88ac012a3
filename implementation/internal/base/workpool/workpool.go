// Package workpool runs short tasks on as few goroutines as keep them all moving.
//
// A goroutine for each of a thousand tasks would grow a thousand stacks. Here one goroutine works through the queue,
// and a spare one is always ready to take over, so a task that blocks delays no other.
package workpool

import "sync"

// Pool is a queue of tasks. The zero value is ready to use, and an empty pool has no goroutines.
type Pool struct {
	mu    sync.Mutex
	queue []func()
	taken int
	// spare is set while a goroutine has been started and has not looked at the queue yet.
	spare bool
}

// Go runs task on another goroutine, without waiting for any earlier task to end.
func (p *Pool) Go(task func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, task)
	p.keepSpare()
}

func (p *Pool) keepSpare() {
	if !p.spare && p.taken < len(p.queue) {
		p.spare = true
		go p.work()
	}
}

func (p *Pool) work() {
	p.mu.Lock()
	for p.spare = false; p.taken < len(p.queue); p.mu.Lock() {
		task := p.take()
		p.keepSpare()
		p.mu.Unlock()
		task()
	}
	p.mu.Unlock()
}

func (p *Pool) take() func() {
	task := p.queue[p.taken]
	p.taken++
	if 2*p.taken >= len(p.queue) {
		rest := copy(p.queue, p.queue[p.taken:])
		clear(p.queue[rest:])
		p.queue, p.taken = p.queue[:rest], 0
	}
	return task
}
