package rawpack

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
)

// ErrTooLarge is wrapped by errors about a message that exceeds its size limit.
var ErrTooLarge = errors.New("message too large")

const (
	// firstStep is the most that a declared length can make us allocate before data backs it.
	firstStep = 16 << 10
	// Believed is how much must arrive for the rest to be allocated at once, which saves copies of a large message.
	Believed = 1 << 20
)

// Stream is a buffered reader, such as a [bufio.Reader].
type Stream interface {
	io.Reader
	Peek(n int) ([]byte, error)
	Buffered() int
}

// StreamOf gives r a buffer unless it has one.
func StreamOf(r io.Reader) Stream {
	if buffered, ok := r.(Stream); ok {
		return buffered
	}
	return bufio.NewReader(r)
}

// ReadValue reads one whole value from a stream and refuses it as soon as it
// is known to exceed limit bytes. It returns io.EOF only between values.
func ReadValue(r Stream, limit int) ([]byte, error) { return ReadAdmitted(r, limit, nil) }

// Admit is told the least size of a message before memory is spent on it. It may wait, or refuse.
type Admit func(size int) error

// ReadAdmitted is ReadValue that asks admit, unless that is nil or r has the whole value buffered.
func ReadAdmitted(r Stream, limit int, admit Admit) ([]byte, error) {
	if _, err := r.Peek(1); err != nil {
		return nil, err
	}
	buffered, _ := r.Peek(r.Buffered())
	if n, _, err := Measure(buffered); err == nil && n <= limit {
		return ReadMore(r, nil, n)
	}
	var out []byte
	for open := int64(1); open > 0; open-- {
		first, err := r.Peek(1)
		if err != nil {
			return nil, unexpected(err)
		}
		token, err := r.Peek(1 + lengthBytes(first[0]))
		if err != nil {
			return nil, unexpected(err)
		}
		h, err := parseHeader(token)
		if err != nil {
			return nil, err
		}
		open += h.children
		// Each value still owed takes at least a byte.
		if least := int64(len(out)+h.size) + h.payload + open - 1; least > int64(limit) {
			return nil, fmt.Errorf("%w: at least %d bytes, limit %d", ErrTooLarge, least, limit)
		} else if admit != nil {
			if err := admit(int(least)); err != nil {
				return nil, err
			}
		}
		if out, err = ReadMore(r, out, h.size+int(h.payload)); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// ReadMore appends exactly n bytes from r. The buffer grows only as data
// arrives, so a peer cannot make it large by merely declaring a length.
func ReadMore(r io.Reader, dst []byte, n int) ([]byte, error) {
	for n > 0 {
		step := min(n, max(firstStep, 3*len(dst)))
		if len(dst) >= Believed && cap(dst)-len(dst) < n {
			dst = slices.Grow(dst, n+firstStep) // the margin is for the fields that follow
		}
		dst = slices.Grow(dst, step)
		if _, err := io.ReadFull(r, dst[len(dst):len(dst)+step]); err != nil {
			return nil, unexpected(err)
		}
		dst, n = dst[:len(dst)+step], n-step
	}
	return dst, nil
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
