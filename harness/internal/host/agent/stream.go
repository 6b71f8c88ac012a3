package agent

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
)

// Stream is a way to hear a master's events: by a request to salt-api, or else from a tool. It lasts until Undo is called
// with its ID.
type Stream struct {
	ID        string
	Request   *saltapi.Request
	Argv, Env []string
	// Where is a pattern for the events' data, which is not kept.
	Where []byte
}

// Heard is what a stream has brought. Ended says why it no longer runs, if it does not.
type Heard struct {
	Events []HeardEvent
	Ended  string
}

// HeardEvent is one event, and whether its data matched.
type HeardEvent struct {
	Tag     string
	Matches bool
}

type stream struct {
	mu sync.Mutex
	Heard
}

// Listen starts to read a stream, and does not wait for it to open.
func (a *Agent) Listen(spec Stream, _ *None) error {
	ctx, cancel := context.WithCancel(a.ctx)
	s, over := &stream{}, make(chan struct{})
	a.mu.Lock()
	a.streams[spec.ID] = s
	a.mu.Unlock()
	note := func(tag string, data []byte) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.Events = append(s.Events, HeardEvent{tag, spec.Where == nil || pattern.Match(spec.Where, data)})
	}
	a.work.Go(func() {
		defer close(over)
		var err error
		if spec.Request != nil {
			err = spec.Request.Events(ctx, note)
		} else {
			err = a.printedEvents(ctx, spec, note)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.Ended = err.Error()
	})
	a.remember(spec.ID, func() int {
		cancel()
		<-over
		return 1
	})
	return nil
}

// printedEvents reads the lines of state.event, each a tag, a tab and JSON, until the tool ends.
func (a *Agent) printedEvents(ctx context.Context, spec Stream, note func(tag string, data []byte)) error {
	printed, stdout := io.Pipe()
	var stderr boundedBuffer
	tree, err := keeper.Start(a.saltsim, keeper.Command{
		Argv: spec.Argv, Env: a.environment(spec.Env), Dir: a.root, Stdout: stdout, Stderr: &stderr, Confinement: a.confine(keeper.Confinement{}),
	})
	if err != nil {
		return err
	}
	go func() {
		select {
		case <-tree.Exited:
		case <-ctx.Done():
		}
		tree.Kill()
		stdout.Close()
	}()
	for lines := bufio.NewReader(printed); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return fmt.Errorf("it exited with %d\n%s", tree.Exit.Code, Tail(string(stderr.data)))
		} else if tag, data, isEvent := strings.Cut(line, "\t"); isEvent {
			note(tag, []byte(data))
		}
	}
}

// Hearing asks for a stream's events, but for the first so many.
type Hearing struct {
	ID   string
	From int
}

// Heard gives them.
func (a *Agent) Heard(request Hearing, heard *Heard) error {
	a.mu.Lock()
	s := a.streams[request.ID]
	a.mu.Unlock()
	if s == nil {
		return fmt.Errorf("there is no stream %q", request.ID)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	*heard = Heard{s.Events[request.From:], s.Ended}
	return nil
}

// Listen starts to read a stream.
func (c *Client) Listen(ctx context.Context, stream Stream) error {
	return do(ctx, c, "Listen", stream)
}

// Heard returns what it has brought.
func (c *Client) Heard(ctx context.Context, request Hearing) (Heard, error) {
	return call[Heard](ctx, c, "Heard", request)
}
