package pyhost

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
)

// child multiplexes calls, in both directions, over one interpreter's pipes.
type child struct {
	*process
	host *Host
	// life ends, with the reason as its cause, when the child can take no more calls.
	life     context.Context
	end      context.CancelCauseFunc
	outgoing chan []byte
	handles  handles

	mu     sync.Mutex
	lastID int64
	calls  map[int64]*pendingCall
}

// pendingCall is a call into Python, and the setting of the requests that it makes.
type pendingCall struct {
	ctx    context.Context
	scope  Scope
	answer chan message
}

func startChild(host *Host) (*child, error) {
	bundle, err := sourceBundle()
	if err != nil {
		return nil, err
	}
	p, err := startProcess(host.config)
	if err != nil {
		return nil, err
	}
	c := &child{process: p, host: host, outgoing: make(chan []byte), calls: map[int64]*pendingCall{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	go c.write(bundle)
	go c.read()
	return c, nil
}

// stop fails the calls under way with cause, and kills the interpreter.
func (c *child) stop(cause error) {
	c.end(cause)
	_ = c.command.Process.Kill() // it may have ended already
	c.handles.closeAll()
}

func (c *child) write(next []byte) {
	defer c.to.Close()
	for {
		// A failed write means that the child is dead, which read reports.
		_, _ = c.to.Write(next)
		select {
		case next = <-c.outgoing:
		case <-c.life.Done():
			return
		}
	}
}

func (c *child) send(ctx context.Context, m message) error {
	encoded, err := m.encode()
	if err != nil {
		return err
	}
	select {
	case c.outgoing <- encoded:
		return nil
	case <-c.life.Done():
		return context.Cause(c.life)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *child) read() {
	defer c.from.Close()
	reader := bufio.NewReader(c.from)
	m, err := readMessage(reader)
	for ; err == nil; m, err = readMessage(reader) {
		c.receive(m)
	}
	// The child does not close its pipe while it lives, so this changes no exit status.
	_ = c.command.Process.Kill()
	<-c.reaped
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
		err = errors.New(c.command.ProcessState.String())
	}
	c.stop(&function.CrashError{Cause: "the Python extension host died: " + err.Error(), Trace: c.stderr.lastWords()})
}

func (c *child) receive(m message) {
	switch m.Type {
	case "answer":
		if call := c.take(m.ID); call != nil {
			call.answer <- m
		}
	case "request":
		go c.serve(m)
	case "log":
		c.host.config.Logger.Log(c.life, goLevel(m.Level), fmt.Sprint(m.Value), "module", m.Name)
	}
}

func (c *child) take(id int64) *pendingCall {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.calls[id]
	delete(c.calls, id)
	return call
}

func (c *child) ask(ctx context.Context, m message, scope Scope) (message, error) {
	call := &pendingCall{ctx: ctx, scope: scope, answer: make(chan message, 1)}
	c.mu.Lock()
	c.lastID++
	m.ID, c.calls[c.lastID] = c.lastID, call
	c.mu.Unlock()
	if err := c.send(ctx, m); err != nil {
		c.take(m.ID)
		return message{}, err
	}
	select {
	case answer := <-call.answer:
		return answer, nil
	case <-c.life.Done():
		return message{}, context.Cause(c.life)
	case <-ctx.Done():
		// The call stays listed until it answers, so that its further requests fail too.
		go func() { _ = c.send(c.life, message{Type: "cancel", ID: m.ID}) }()
		return message{}, ctx.Err()
	}
}

func (c *child) serve(m message) {
	c.mu.Lock()
	call := c.calls[m.During]
	c.mu.Unlock()
	if call == nil {
		call = &pendingCall{ctx: c.life, scope: c.host.loadScope(m.Kind)}
	}
	ctx, cancel := context.WithCancel(call.ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	var result any
	err := ctx.Err()
	if err == nil || m.Name == releaseService {
		args := function.Args{Positional: m.Args, Keywords: m.Keywords}
		result, err = services().Call(ctx, &request{child: c, scope: call.scope}, m.Name, args)
	}
	if err := c.send(c.life, message{Type: "answer", ID: m.ID, Value: result, Error: failureOf(err)}); err != nil {
		_ = c.send(c.life, message{Type: "answer", ID: m.ID, Error: failureOf(err)}) // fails only if the child is dead
	}
}
