package pyhost

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
	"github.com/saltsim/saltsim/implementation/value"
)

// maxMessageBytes bounds the arguments or the result of one call. channel.py has the same limit.
const maxMessageBytes = 256 << 20

// message is what Go and the child exchange, as msgpack after a four-byte length.
// Go sends load, call and cancel; the child sends request and log; both send answer.
type message struct {
	Type string `salt:"type"`
	// ID is chosen by whoever asks, and repeated in the answer.
	ID int64 `salt:"id"`

	Name     string     `salt:"name,omitempty"`
	Args     []any      `salt:"args,omitempty"`
	Keywords *value.Map `salt:"kwargs,omitempty"`

	Source     *Source    `salt:"source,omitempty"`
	Generation int64      `salt:"generation,omitempty"`
	Module     string     `salt:"module,omitempty"`
	Job        string     `salt:"job,omitempty"`
	Globals    *value.Map `salt:"globals,omitempty"`

	// During and Kind say which call a request is made from.
	During int64 `salt:"during,omitempty"`
	Kind   Kind  `salt:"kind,omitempty"`

	// Level is that of a log record, as Python counts.
	Level int `salt:"level,omitempty"`

	Value   any      `salt:"value"`
	Error   *failure `salt:"error,omitempty"`
	Retcode *int64   `salt:"retcode,omitempty"`
}

// failure is an error crossing between the languages, named by its Python class.
type failure struct {
	Class   string `salt:"class"`
	Message string `salt:"message"`
	Trace   string `salt:"trace,omitempty"`
}

func (f *failure) asError() error {
	switch {
	case f == nil:
		return nil
	case f.Trace != "":
		return &function.CrashError{Cause: f.Class + ": " + f.Message, Trace: f.Trace}
	case f.Class == "TypeError", f.Class == "SaltInvocationError":
		return &function.ArgumentError{Message: f.Message, Usage: f.Class == "TypeError"}
	}
	return errors.New(f.Message)
}

func failureOf(err error) *failure {
	var arguments *function.ArgumentError
	class := "CommandExecutionError"
	switch {
	case err == nil:
		return nil
	case function.IsNotAvailable(err):
		class = "KeyError"
	case errors.As(err, &arguments) && arguments.Usage:
		class = "TypeError"
	case arguments != nil:
		class = "SaltInvocationError"
	}
	return &failure{Class: class, Message: err.Error()}
}

func (m message) encode() ([]byte, error) {
	packed, err := value.Pack(m, value.Modern)
	if err != nil {
		return nil, err
	}
	if len(packed) > maxMessageBytes {
		return nil, fmt.Errorf("%d bytes cannot be passed to a Python extension, limit %d", len(packed), maxMessageBytes)
	}
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(packed)), uint32(len(packed))), packed...), nil
}

func readMessage(r io.Reader) (m message, err error) {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return m, err
	}
	n := binary.BigEndian.Uint32(length[:])
	if n > maxMessageBytes {
		return m, fmt.Errorf("a message of %d bytes, limit %d", n, maxMessageBytes)
	}
	packed, err := rawpack.ReadMore(r, nil, int(n))
	if err != nil {
		return m, err
	}
	v, err := value.Unpack(packed)
	if err != nil {
		return m, err
	}
	return m, value.Decode(v, &m)
}
