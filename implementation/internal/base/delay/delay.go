// Package delay has the sleep that a context can end.
package delay

import (
	"context"
	"time"
)

// Sleep waits for a while, or returns the cause when ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
