package returner

import (
	"context"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// pythonTimeout ends a call that hangs, so that the queue behind it moves on.
const pythonTimeout = time.Minute

// pythonStore is a returner module, which it calls as Salt's master does.
type pythonStore struct {
	name   string
	python Python
}

func (p pythonStore) call(ctx context.Context, name string, args function.Args) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, pythonTimeout)
	defer cancel()
	return p.python.Call(ctx, p.name+"."+name, args)
}

// callIfThere is for the functions that a returner may leave out.
func (p pythonStore) callIfThere(ctx context.Context, name string, args function.Args) (err error) {
	if p.python.Has(ctx, p.name+"."+name) {
		_, err = p.call(ctx, name, args)
	}
	return err
}

func (p pythonStore) Write(ctx context.Context, records []Record, _ bool) ([]error, error) {
	needed := map[Kind]string{Job: "save_load", Return: "returner", Event: "event_return"}[records[0].Kind]
	if !p.python.Has(ctx, p.name+"."+needed) {
		_, err := p.call(ctx, needed, function.Args{}) // says why it is missing
		return nil, err
	}
	if records[0].Kind == Event && len(records) > 1 && p.writeEvents(ctx, records...) == nil {
		return nil, nil
	}
	failures := make([]error, len(records))
	for i, record := range records {
		switch {
		case ctx.Err() != nil:
			failures[i] = ctx.Err()
		case record.Kind == Event:
			// A call that has begun is left to end, since it would otherwise be made again after the restart.
			failures[i] = p.writeEvents(context.WithoutCancel(ctx), record)
		default:
			failures[i] = p.writeJob(context.WithoutCancel(ctx), record)
		}
	}
	return failures, nil
}

func (p pythonStore) writeEvents(ctx context.Context, records ...Record) error {
	events := make([]any, len(records))
	for i, record := range records {
		events[i] = value.NewMap("data", record.data(), "tag", record.Name)
	}
	_, err := p.call(ctx, "event_return", function.Positional(any(events)))
	return err
}

func (p pythonStore) writeJob(ctx context.Context, record Record) error {
	load := record.data()
	if record.Kind == Job || record.Unpublished {
		args := function.Positional(record.Name, load)
		if record.Kind == Job {
			args = function.Positional(record.Name, load, value.From(append([]string{}, record.Minions...)))
		}
		err := p.callIfThere(ctx, "prep_jid", function.Args{}.With("nocache", false).With("passed_jid", record.Name))
		if err == nil {
			err = p.callIfThere(ctx, "save_load", args)
		}
		if err != nil || record.Kind == Job {
			return err
		}
	}
	_, err := p.call(ctx, "returner", function.Positional(load))
	return err
}

func (p pythonStore) read(ctx context.Context, name string, args ...any) (*value.Map, error) {
	result, err := p.call(ctx, name, function.Positional(args...))
	found, isMap := result.(*value.Map)
	if err == nil && !isMap && pyval.Truthy(result) {
		err = fmt.Errorf("%s.%s returned a %s, not a mapping", p.name, name, pyval.TypeName(result))
	}
	if found.Len() == 0 {
		return nil, err
	}
	return found, err
}

func (p pythonStore) Load(ctx context.Context, jid string) (*value.Map, error) {
	return p.read(ctx, "get_load", jid)
}

func (p pythonStore) Returns(ctx context.Context, jid string) (*value.Map, error) {
	return p.read(ctx, "get_jid", jid)
}

func (p pythonStore) Jobs(ctx context.Context, _ func(string, *value.Map) *value.Map) (*value.Map, error) {
	return p.read(ctx, "get_jids")
}

func (p pythonStore) Expire(ctx context.Context) error {
	return p.callIfThere(ctx, "clean_old_jobs", function.Args{})
}

func (pythonStore) Close() {}
