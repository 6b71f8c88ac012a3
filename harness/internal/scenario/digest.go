package scenario

import (
	"crypto/sha256"
	"fmt"
)

// Digest stands in the record for what the events were held against. A check whose digest has changed since
// cannot be judged from that record.
func (e *Events) Digest() string {
	var where []byte
	if e.Where != nil {
		where = e.Where.JSON()
	}
	return digest(e.Tag, e.Per, string(where))
}

// Digest stands in the record for what a log was searched for.
func (l *LogLacks) Digest() string { return digest(l.Node, l.Text) }

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:6])
}
