package agent

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// maxOutputBytes bounds what is kept of each stream of a command, or of an HTTP response.
const maxOutputBytes = 256 << 20

// Command is a tool to run to its end.
type Command struct {
	Argv, Env []string
	Deadline  time.Duration
	// User, if set, is the account that runs it.
	User string
}

// Output is what a command or an HTTP request gave.
type Output struct {
	// Status is the exit code, or the HTTP status.
	Status         int
	Stdout, Stderr []byte
	TimedOut       bool
	CPU            time.Duration
	PeakMemory     uint64
}

// Run runs a tool. Nothing that the tool starts outlives it.
func (a *Agent) Run(command Command, output *Output) error {
	a.work.Add(1)
	defer a.work.Done()
	user, settings, err := logIn(command.User)
	if err != nil {
		return err
	}
	var stdout, stderr boundedBuffer
	tree, err := keeper.Start(a.saltsim, keeper.Command{
		Argv: command.Argv, Env: a.environment(append(settings, command.Env...)), Dir: a.root, Stdout: &stdout, Stderr: &stderr,
		Confinement: a.confine(keeper.Confinement{User: user}),
	})
	if err != nil {
		return err
	}
	var waits string
	select {
	case <-tree.Exited:
	case <-a.ctx.Done():
	case <-time.After(command.Deadline):
		output.TimedOut, waits = true, "\n"+probe.Waits(tree.Root)
	}
	tree.Kill()
	output.Status, output.Stdout, output.Stderr = tree.Exit.Code, stdout.data, append(stderr.data, waits...)
	output.CPU, output.PeakMemory = tree.Exit.CPU, tree.Exit.PeakMemory
	a.checkSpace(output.Stdout, output.Stderr)
	return nil
}

type boundedBuffer struct{ data []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p[:min(len(p), maxOutputBytes-len(b.data))]...)
	return len(p), nil
}

// Request is a request to salt-api, by default a POST.
type Request struct {
	saltapi.Request
	Deadline time.Duration
}

// Post makes a request of salt-api. One that fails gives status 0 and its reason in Stderr.
func (a *Agent) Post(request Request, output *Output) error {
	ctx, cancel := context.WithTimeout(a.ctx, request.Deadline)
	defer cancel()
	response, err := request.Send(ctx, nil)
	if err == nil {
		defer response.Body.Close()
		output.Status = response.StatusCode
		output.Stdout, err = io.ReadAll(io.LimitReader(response.Body, maxOutputBytes))
	}
	if err != nil {
		output.Stderr, output.TimedOut = []byte(err.Error()), errors.Is(ctx.Err(), context.DeadlineExceeded)
	}
	return nil
}

// Question is a message, in JSON, for a master's request port.
type Question struct {
	Transport, Address string
	Message            []byte
	Deadline           time.Duration
}

// Ask gives the reply as JSON. If there is none, the status is 1 and Stderr has the reason.
func (a *Agent) Ask(question Question, output *Output) error {
	message, err := value.ParseJSON(question.Message)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(a.ctx, question.Deadline)
	defer cancel()
	reply, err := protocol.Ask(ctx, question.Transport, question.Address, message)
	if err != nil {
		output.Status, output.Stderr, output.TimedOut = 1, []byte(err.Error()), errors.Is(ctx.Err(), context.DeadlineExceeded)
		return nil
	}
	output.Stdout, err = value.NewMap("reply", reply).MarshalJSON()
	return err
}
