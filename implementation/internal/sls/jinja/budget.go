package jinja

import (
	"context"
	"runtime/metrics"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

// Limits on one render. Package object has those on a single value, which also bound the output.
const (
	// MaxSteps counts statements, loop turns and calls, and one more for each kilobyte of values made.
	MaxSteps = 10_000_000
	// MaxTime does not count time spent in Salt functions or loading files.
	MaxTime = time.Minute
	// MaxMemory is how far the heap may grow while a render is making large values.
	MaxMemory = 512 << 20
	// MaxCallDepth bounds macros, blocks and recursive loops that call one another.
	MaxCallDepth = 400
	// MaxTemplateDepth bounds templates that include, import or extend one another.
	MaxTemplateDepth = 100
	// MaxRange is the length of the longest range(), as in Jinja's sandbox.
	MaxRange = 100_000
)

const (
	stepsPerCheck = 1 << 10
	bytesPerCheck = 64 << 20
	bytesPerItem  = 32
)

type budget struct {
	ctx              context.Context
	deadline         time.Time
	steps, nextCheck int
	calls            int
	unchecked        int    // bytes made since the heap was last looked at
	heapAtFirst      uint64 // 0 until then
}

func newBudget(ctx context.Context) budget {
	return budget{ctx: ctx, deadline: time.Now().Add(MaxTime), nextCheck: stepsPerCheck}
}

// Step implements object.Engine.
func (b *budget) Step() {
	b.steps++
	if b.steps < b.nextCheck {
		return
	}
	b.nextCheck = b.steps + stepsPerCheck
	switch {
	case b.steps > MaxSteps:
		object.Raise("the template ran past the limit of %d steps", MaxSteps)
	case b.ctx.Err() != nil:
		panic(&object.Error{Err: context.Cause(b.ctx)})
	case time.Now().After(b.deadline):
		object.Raise("the template ran past the limit of %v", MaxTime)
	}
}

// Outside implements object.Engine.
func (b *budget) Outside(work func()) {
	start := time.Now()
	work()
	b.deadline = b.deadline.Add(time.Since(start))
}

// Made implements object.Engine.
func (b *budget) Made(v any) any {
	size := 0
	switch v := v.(type) {
	case string:
		size = len(v)
	case object.Markup:
		size = len(v)
	case object.Bytes, object.Tuple, *object.List, *object.Dict:
		size = object.Len(v) * bytesPerItem
	case *object.Iterator:
		size = v.Remaining() * bytesPerItem
	}
	b.steps += size >> 10
	b.unchecked += size
	if b.unchecked > bytesPerCheck {
		b.checkHeap()
	}
	b.Step()
	return v
}

// checkHeap tells a template that hoards large values from one that only passes through them.
func (b *budget) checkHeap() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := sample[0].Value.Uint64()
	b.unchecked = 0
	if b.heapAtFirst == 0 {
		b.heapAtFirst = max(live, 1)
	} else if live > b.heapAtFirst+MaxMemory {
		object.Raise("the template's values grew past the limit of %d MiB", MaxMemory>>20)
	}
}

// enter counts one more level of calls; the caller defers leave.
func (b *budget) enter(name string) {
	b.calls++
	if b.calls > MaxCallDepth {
		object.Raise("'%s' recursed past the limit of %d calls", name, MaxCallDepth)
	}
}

func (b *budget) leave() { b.calls-- }
