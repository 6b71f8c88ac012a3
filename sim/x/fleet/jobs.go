package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// Salt's return codes.
const (
	retcodeError        = 1
	retcodeStateFailure = 2
	retcodeNotAvailable = 254
)

func (m *minion) answer(ctx context.Context, job *protocol.Job) {
	m.mu.Lock()
	m.running = append(m.running, job)
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.running = slices.DeleteFunc(m.running, func(other *protocol.Job) bool { return other == job })
	}()

	var result protocol.Return
	if names, compound := job.Fun.([]any); compound {
		result = m.callEach(ctx, job, names)
	} else {
		result = job.Result(m.call(ctx, job.Function(), job.Arg))
	}
	if err := m.client.Return(ctx, result); err != nil && ctx.Err() == nil {
		m.fleet.config.Logger.Warn("a return was not delivered", "id", m.client.ID(), "jid", job.JID, "error", err)
	}
}

func (m *minion) callEach(ctx context.Context, job *protocol.Job, names []any) protocol.Return {
	results, retcodes, successes := value.NewMap(), value.NewMap(), value.NewMap()
	for i, name := range names {
		var args []any
		if i < len(job.Arg) {
			args, _ = job.Arg[i].([]any)
		}
		result, retcode := m.call(ctx, fmt.Sprint(name), args)
		results.Set(name, result)
		retcodes.Set(name, retcode)
		successes.Set(name, retcode == 0)
	}
	whole := job.Result(results, 0)
	whole.Retcode, whole.Success = retcodes, successes
	return whole
}

// call simulates one function. For any other it invents no success.
func (m *minion) call(ctx context.Context, function string, args []any) (result any, retcode int) {
	args = slices.DeleteFunc(slices.Clone(args), func(arg any) bool {
		keywords, _ := arg.(*value.Map)
		return keywords.Has("__kwarg__")
	})
	var first any
	if len(args) > 0 {
		first = args[0]
	}
	switch function {
	case "test.ping", "test.true":
		return true, 0
	case "test.echo":
		return first, 0
	case "test.sleep":
		var seconds float64
		if err := value.Decode(first, &seconds); err != nil {
			return "test.sleep: " + err.Error(), retcodeError
		}
		return sleep(ctx, time.Duration(seconds*float64(time.Second))) == nil, 0
	case "network.ip_addrs":
		return []any{m.address()}, 0
	case "grains.items":
		return m.grains(), 0
	case "grains.item":
		return pick(m.grains(), args), 0
	case "pillar.items":
		return m.pillar.Load(), 0
	case "pillar.item":
		return pick(m.pillar.Load(), args), 0
	case "saltutil.refresh_pillar":
		if err := m.refreshPillar(ctx); err != nil {
			return err.Error(), retcodeError
		}
		return true, 0
	case "saltutil.find_job":
		return m.findJob(fmt.Sprint(first)), 0
	}
	return fmt.Sprintf("'%s' is not available.", function), retcodeNotAvailable
}

func (m *minion) findJob(jid string) *value.Map {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, job := range m.running {
		if job.JID == jid {
			return job.Load
		}
	}
	return value.NewMap()
}

func pick(from *value.Map, keys []any) *value.Map {
	picked := value.NewMap()
	for _, key := range keys {
		item, ok := from.Get(key)
		if !ok {
			item = ""
		}
		picked.Set(key, item)
	}
	return picked
}
