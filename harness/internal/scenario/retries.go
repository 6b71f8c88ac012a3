package scenario

import (
	"time"

	"github.com/saltsim/saltsim/implementation/value"
)

// Salt's defaults for return_retry_timer and return_retry_tries.
const (
	DefaultResendAfter = 5 * time.Second
	defaultReturnTries = 3
)

// ResendAfter is the least time for which the node awaits the acknowledgement of a return before it tries again.
func (n Node) ResendAfter() time.Duration {
	return time.Duration(n.number("return_retry_timer", DefaultResendAfter.Seconds()) * float64(time.Second))
}

// Retries is the least time from the node's first try at a return to its last.
func (n Node) Retries() time.Duration {
	return max(0, time.Duration(n.number("return_retry_tries", defaultReturnTries)-1)*n.ResendAfter())
}

func (n Node) number(option string, otherwise float64) float64 {
	var number float64
	if given := n.Option(option); given == nil || value.Decode(given, &number) != nil {
		return otherwise
	}
	return number
}
