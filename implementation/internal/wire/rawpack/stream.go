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

// firstStep is the most that a declared length can make us allocate before data backs it.
const firstStep = 16 << 10

// ReadValue reads one whole value from a stream and refuses it as soon as it
// is known to exceed limit bytes. It returns io.EOF only between values.
func ReadValue(r *bufio.Reader, limit int) ([]byte, error) {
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
