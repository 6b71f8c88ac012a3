// Package pace says when the starts of an open workload are due. It is arithmetic: what earlier starts took has no
// say, so a slow server is offered the same load as a fast one.
//
// Like everything under x, it may change in any release.
package pace

import (
	"context"
	"math"
	"time"
)

// Ramp is a rate, in starts a second, that moves evenly from From to To.
type Ramp struct {
	From, To float64
	Over     time.Duration
}

// Spread is a ramp with n starts at even distances.
func Spread(n int, over time.Duration) Ramp {
	rate := float64(n) / over.Seconds()
	return Ramp{rate, rate, over}
}

// Starts is how many fall inside the ramp. The first is due at once, and none at the very end.
func (r Ramp) Starts() int {
	const rounding = 1e-12
	return int(math.Ceil((r.From + r.To) / 2 * r.Over.Seconds() * (1 - rounding)))
}

// Due is when start n, counted from 0, is due: the time at which the area under the rate reaches n.
func (r Ramp) Due(n int) time.Duration {
	if n == 0 {
		return 0
	}
	slope := (r.To - r.From) / r.Over.Seconds()
	// Unlike the usual form of the root, this one holds for a slope of zero.
	seconds := 2 * float64(n) / (r.From + math.Sqrt(max(0, r.From*r.From+2*slope*float64(n))))
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

// Until waits for an instant, and reports whether ctx lasted that long.
func Until(ctx context.Context, instant time.Time) bool {
	if wait := time.Until(instant); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
