package state

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// retryPolicy is the retry argument of a state. Times are in seconds.
type retryPolicy struct {
	attempts, interval, splay int64
	until                     bool
}

// retryPolicyOf reads the argument. As in Salt, a setting of the wrong type takes its default.
func retryPolicyOf(declared any) retryPolicy {
	policy := retryPolicy{attempts: 2, interval: 30, until: true}
	if declared == false {
		policy.attempts = 0
	}
	if settings, ok := declared.(*value.Map); ok {
		for key, field := range map[string]*int64{"attempts": &policy.attempts, "interval": &policy.interval, "splay": &policy.splay} {
			if n, ok := settings.At(key).(int64); ok {
				*field = max(n, 0)
			}
		}
		policy.until = settings.At("until") != false
	}
	return policy
}

func (e *Engine) invokeWithRetry(ctx context.Context, call *Call) *value.Map {
	result := e.invoke(ctx, call)
	declared, ok := call.Chunk.Low.Get("retry")
	if !ok {
		return result
	}
	policy := retryPolicyOf(declared)
	if call.Test {
		result.Set("comment", fmt.Sprintf("%s  The state would be retried every %d seconds (with a splay of up to %d "+
			"seconds) a maximum of %d times or until a result of %s is returned",
			textAt(result, "comment"), policy.interval, policy.splay, policy.attempts, pyval.Str(policy.until)))
		return result
	}
	history := ""
	for attempt := int64(1); attempt < policy.attempts && result.At("result") != policy.until; attempt++ {
		if delay.Sleep(ctx, time.Duration(policy.interval+rand.Int64N(policy.splay+1))*time.Second) != nil {
			break
		}
		history += fmt.Sprintf("Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n",
			attempt, pyval.Str(result.At("result")), textAt(result, "comment"))
		result = e.invoke(ctx, call)
	}
	result.Set("comment", history+textAt(result, "comment"))
	return result
}
