package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/store/queue"
	"github.com/saltsim/saltsim/implementation/value"
)

type queueName struct {
	Queue string `arg:"queue,required"`
}

type backendName struct {
	Backend string `arg:"backend" default:"sqlite"`
}

type queueArgs struct {
	queueName
	backendName
}

type itemsArgs struct {
	queueName
	Items any `arg:"items,required"`
	backendName
}

type popArgs struct {
	queueName
	Quantity string `arg:"quantity" default:"1"`
	backendName
	IsRunner bool `arg:"is_runner"`
}

// runnerQueue defaults to the option runner_queue.
type runnerQueue struct {
	Queue   string `arg:"queue"`
	Backend string `arg:"backend"`
}

type insertRunnerArgs struct {
	Function string     `arg:"fun,required"`
	Args     any        `arg:"args"`
	Keywords *value.Map `arg:"kwargs"`
	runnerQueue
}

type processRunnerArgs struct {
	Quantity string `arg:"quantity" default:"1"`
	runnerQueue
}

func queueRunners() []*runner {
	return []*runner{
		function.New("queue.insert", "Add an item, or a list of items, to a queue.", insertItems),
		function.New("queue.delete", "Remove an item, or a list of items, from a queue.", func(ctx context.Context, e *env, a itemsArgs) (bool, error) {
			backend, err := e.openQueue(a.Queue, a.Backend)
			if err != nil {
				return false, err
			}
			return true, backend.Delete(ctx, a.Queue, pyval.AsList(a.Items))
		}),
		function.New("queue.list_queues", "List the queues.", func(ctx context.Context, e *env, a backendName) ([]any, error) {
			backend, err := queue.Open(e.config, a.Backend)
			if err != nil {
				return nil, err
			}
			return backend.Queues(ctx)
		}),
		function.New("queue.list_items", "List the items of a queue, oldest first.", listItems),
		function.New("queue.list_length", "Count the items of a queue.", func(ctx context.Context, e *env, a queueArgs) (int, error) {
			items, err := listItems(ctx, e, a)
			return len(items), err
		}),
		function.New("queue.pop", "Remove and return the oldest items of a queue, or all.", popItems),
		function.New("queue.process_queue", "Like queue.pop, and fire salt/queue/NAME/process with the items.", processQueue),
		function.New("queue.insert_runner", "Add a call of a runner to a queue.", insertRunner),
		function.New("queue.process_runner", "Take calls of runners from a queue, and run them.", processRunners),
	}
}

func (e *env) openQueue(name, backend string) (queue.Backend, error) {
	if err := queue.CheckName(name); err != nil {
		return nil, err
	}
	return queue.Open(e.config, backend)
}

func insertItems(ctx context.Context, e *env, a itemsArgs) (any, error) {
	backend, err := e.openQueue(a.Queue, a.Backend)
	if err != nil {
		return nil, err
	}
	_, several := a.Items.([]any)
	return backend.Insert(ctx, a.Queue, pyval.AsList(a.Items), several)
}

func listItems(ctx context.Context, e *env, a queueArgs) ([]any, error) {
	backend, err := e.openQueue(a.Queue, a.Backend)
	if err != nil {
		return nil, err
	}
	return backend.Items(ctx, a.Queue)
}

func popItems(ctx context.Context, e *env, a popArgs) ([]any, error) {
	backend, err := e.openQueue(a.Queue, a.Backend)
	if err != nil {
		return nil, err
	}
	count, err := strconv.Atoi(a.Quantity)
	if a.Quantity == "all" {
		count = -1
	} else if err != nil || count < 0 {
		return nil, function.BadArguments(`Quantity must be an integer or "all".`)
	}
	items, err := backend.Pop(ctx, a.Queue, count)
	for i, item := range items {
		// The items have left the queue, so one that is no call is handed on as it is.
		if parsed, err := queue.ParseItem(item); a.IsRunner && err == nil {
			items[i] = parsed
		}
	}
	return items, err
}

func processQueue(ctx context.Context, e *env, a popArgs) (*value.Map, error) {
	items, err := popItems(ctx, e, a)
	if err != nil {
		return nil, err
	}
	data := value.NewMap("items", items, "backend", a.Backend, "queue", a.Queue)
	e.options.Fire.Announce(ctx, "salt/queue/"+a.Queue+"/process", data)
	return data, nil
}

func (a runnerQueue) settle(e *env) (queueName, backendName) {
	option := func(name string) string {
		text, _ := e.config.RunnerQueue.At(name).(string)
		return text
	}
	return queueName{cmp.Or(a.Queue, option("queue"))}, backendName{cmp.Or(a.Backend, option("backend"), "pgjsonb")}
}

func insertRunner(ctx context.Context, e *env, a insertRunnerArgs) (any, error) {
	args := append([]any{}, pyval.AsList(a.Args)...)
	if text, isText := a.Args.(string); isText {
		args = value.From(strings.Split(text, ",")).([]any)
	}
	name, backend := a.settle(e)
	return insertItems(ctx, e, itemsArgs{name, value.NewMap("fun", a.Function, "args", args, "kwargs", a.Keywords.Clone()), backend})
}

// processRunners goes on after a failure, since the other calls have left the queue too.
func processRunners(ctx context.Context, e *env, a processRunnerArgs) (any, error) {
	name, backend := a.settle(e)
	data, err := processQueue(ctx, e, popArgs{name, a.Quantity, backend, true})
	for _, item := range pyval.AsList(data.At("items")) {
		var call struct {
			Function string     `salt:"fun"`
			Args     []any      `salt:"args"`
			Keywords *value.Map `salt:"kwargs"`
		}
		failure := value.Decode(item, &call)
		if failure == nil {
			_, failure = e.Call(ctx, call.Function, function.Args{Positional: call.Args, Keywords: call.Keywords})
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("the queued call %s: %w", cmp.Or(call.Function, pyval.Repr(item)), failure))
		}
	}
	return nil, err
}
