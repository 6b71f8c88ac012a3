package localclient

import (
	"context"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Outcome is what came of a runner or a wheel function that the master ran.
type Outcome struct {
	Tag, JID string
	Value    any
	Success  bool
	// Event is the data of the function's return event.
	Event *value.Map
}

func (o *Outcome) complete(data *value.Map) {
	o.Value, o.Success, o.Event = data.At("return"), data.At("success") != false, data
}

func argumentFields(args function.Args) *value.Map {
	keywords := args.Keywords
	if keywords == nil {
		keywords = value.NewMap()
	}
	return value.NewMap("arg", append([]any{}, args.Positional...), "kwarg", keywords)
}

func (c *Client) masterCall(ctx context.Context, load *value.Map, credentials Credentials) (*value.Map, error) {
	if err := c.sign(load, load, credentials); err != nil {
		return nil, err
	}
	reply, err := c.request(ctx, load, commandTimeout)
	if err != nil {
		return nil, err
	}
	fields, isMap := reply.(*value.Map)
	if !isMap || textAt(fields, "tag") == "" {
		return nil, fmt.Errorf("the master's reply to %s has no tag: %s", load.At("cmd"), pyval.Repr(reply))
	}
	return fields, nil
}

// StartRunner has the master start a runner. Only the outcome's Tag and JID are set.
func (c *Client) StartRunner(ctx context.Context, name string, args function.Args, credentials Credentials) (Outcome, error) {
	reply, err := c.masterCall(ctx, value.NewMap("cmd", "runner", "fun", name, "kwarg", argumentFields(args)), credentials)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Tag: textAt(reply, "tag"), JID: textAt(reply, "jid")}, nil
}

// Runner has the master run a runner, and waits for it until ctx's deadline, or else for rest_timeout.
func (c *Client) Runner(ctx context.Context, name string, args function.Args, credentials Credentials) (Outcome, error) {
	deadline, bounded := ctx.Deadline()
	if !bounded {
		deadline = time.Now().Add(c.config.RestTimeout)
	}
	events, err := c.bus.subscribe(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer events.close()
	outcome, err := c.StartRunner(ctx, name, args, credentials)
	if err != nil {
		return outcome, err
	}
	events.narrow(outcome.JID)
	for {
		queued, gap := events.take()
		for _, packed := range queued {
			if event, err := packed.Unpack(); err == nil && event.Tag == outcome.Tag+"/ret" {
				outcome.complete(event.Data)
				return outcome, nil
			}
		}
		late := time.Now().After(deadline)
		if (gap || late) && c.completeFromCache(&outcome) {
			return outcome, nil
		}
		if late {
			return outcome, fmt.Errorf("RunnerClient job '%s' timed out: %w", outcome.JID, context.DeadlineExceeded)
		}
		if err := events.wait(ctx, deadline); err != nil {
			return outcome, err
		}
	}
}

// completeFromCache looks for a runner's return event, which the master stores whole as the job's only return.
func (c *Client) completeFromCache(outcome *Outcome) bool {
	stored, _ := c.jobs.Returns(outcome.JID)
	for _, answer := range stored {
		if data, isMap := answer.Value.(*value.Map); isMap {
			outcome.complete(data)
			return true
		}
	}
	return false
}

// Wheel has the master run a wheel function.
func (c *Client) Wheel(ctx context.Context, name string, args function.Args, credentials Credentials) (Outcome, error) {
	load := argumentFields(args)
	load.Set("cmd", "wheel")
	load.Set("fun", name)
	reply, err := c.masterCall(ctx, load, credentials)
	if err != nil {
		return Outcome{}, err
	}
	data, isMap := reply.At("data").(*value.Map)
	if !isMap {
		return Outcome{}, fmt.Errorf("the master's reply to wheel has no data: %s", pyval.Repr(reply))
	}
	outcome := Outcome{Tag: textAt(reply, "tag"), JID: textAt(data, "jid")}
	outcome.complete(data)
	return outcome, nil
}
