package protocol

import "errors"

// MetOutage reports whether a request failed on the network, so that sending it again may help.
func MetOutage(err error) bool {
	return errors.Is(err, ErrUnreachable) || errors.As(err, &undelivered{})
}
