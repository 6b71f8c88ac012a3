// Package masterjob gives a function that runs on the master, a runner or a wheel function,
// the life of a job: an id, a new and a ret event, and a place in the job cache.
package masterjob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/returner"
	"github.com/saltsim/saltsim/implementation/value"
)

// fireTimeout bounds each announcement, so that a wedged master cannot hold up salt-run or salt-key.
const fireTimeout = 5 * time.Second

// Fire puts an event on the master's bus.
type Fire func(ctx context.Context, tag string, data *value.Map) error

// Announce fires an event that only informs. Runners and salt-key work while the master is down,
// so a failure is no error; it reports only whether the bus is stuck. The event is sent even if ctx has ended.
func (f Fire) Announce(ctx context.Context, tag string, data *value.Map) (stuck bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fireTimeout)
	defer cancel()
	if err := f(ctx, tag, data.Clone()); err != nil {
		slog.Debug("Cannot fire an event", "tag", tag, "error", err)
	}
	return ctx.Err() != nil
}

// Kind tells runners from wheel functions.
type Kind struct {
	name, tagPrefix string
	// stored is false for wheel functions, whose results may hold private keys.
	stored bool
}

// The kinds of job.
var (
	Runner = Kind{name: "runner", tagPrefix: "salt/run/", stored: true}
	Wheel  = Kind{name: "wheel", tagPrefix: "salt/wheel/"}
)

// Tag returns the prefix of a job's events.
func (k Kind) Tag(jid string) string { return k.tagPrefix + jid }

// Call asks for one run of a function.
type Call struct {
	Function string
	Args     function.Args
	// User is who asked, for the record.
	User string
	// JID is allocated if it is empty.
	JID string
	// Hold, if set, keeps a result that the job cache did not take until it does, and reports whether it can.
	Hold func(jid, id string, load *value.Map) bool
}

// Result is what came of a Call.
type Result struct {
	JID, Tag string
	// Value is the function's result or, if Err is set, Salt's wording of the failure.
	Value   any
	Success bool
	Retcode int
	Err     error
	// Event is the data of the job's ret event.
	Event *value.Map
}

// Body is the work of a job. Its Call has a JID.
type Body func(Call) (result any, retcode int, err error)

// Run runs body as a job of this kind.
func (k Kind) Run(ctx context.Context, cfg *config.Master, fire Fire, call Call, body Body) Result {
	if call.JID == "" {
		call.JID = jobcache.NewJID()
	}
	result := Result{JID: call.JID, Tag: k.Tag(call.JID)}
	arguments := append([]any{}, call.Args.Positional...)
	if call.Args.Keywords != nil && call.Args.Keywords.Len() > 0 {
		arguments = append(arguments, call.Args.Keywords)
	}
	data := value.NewMap("fun", k.name+"."+call.Function, "jid", call.JID,
		"user", cmp.Or(call.User, "UNKNOWN"), "fun_args", value.Clone(arguments))
	if k == Wheel {
		data.Set("tag", result.Tag)
	}
	fire.Announce(ctx, result.Tag+"/new", k.public(call.Function, data))

	result.Value, result.Retcode, result.Err = body(call)
	if result.Err != nil {
		result.Value, result.Retcode = k.describe(call.Function, result.Err), 1
	}
	result.Success = result.Retcode == 0
	data.Set("return", result.Value)
	data.Set("success", result.Success)
	if !result.Success {
		data.Set("retcode", int64(result.Retcode))
	}
	result.Event = data
	if k.stored && cfg.RunnerReturns && cfg.JobCache {
		store(cfg, call, data)
	}
	fire.Announce(ctx, result.Tag+"/ret", k.public(call.Function, data))
	return result
}

// public keeps private keys, pillar and the master's options off the event bus, which more people can read than may ask for them.
func (k Kind) public(name string, data *value.Map) *value.Map {
	if k == Wheel && (strings.HasPrefix(name, "config.") || name == "pillar_roots.read" || name == "pillar_roots.write") {
		data = data.Clone()
		data.Set("fun_args", []any{})
		if data.At("success") == true && (name == "config.values" || name == "pillar_roots.read") {
			data.Set("return", nil)
		}
		return data
	}
	pair, isMap := data.At("return").(*value.Map)
	if k != Wheel || !isMap || name != "key.gen" && name != "key.gen_accept" {
		return data
	}
	data, pair = data.Clone(), pair.Clone()
	pair.Delete("priv")
	data.Set("return", pair)
	return data
}

func (k Kind) describe(name string, err error) string {
	if missing, is := errors.AsType[*function.NotAvailableError](err); is && missing.Name == name {
		return missing.Error()
	}
	if _, is := errors.AsType[*function.ArgumentError](err); is {
		return "Passed invalid arguments: " + err.Error()
	}
	return fmt.Sprintf("Exception occurred in %s %s: %v", k.name, name, err)
}

// store files the whole ret event as the master's own return, as Salt does.
func store(cfg *config.Master, call Call, data *value.Map) {
	load := value.NewMap("id", cfg.ID, "tgt", cfg.ID, "jid", call.JID, "fun", data.At("fun"), "user", data.At("user"))
	err := jobcache.OpenFor(cfg).SaveReturn(call.JID, jobcache.Return{Minion: cfg.ID, Value: data}, load)
	load.Set("return", data)
	if err := returner.SaveRunner(cfg, call.JID, load); err != nil {
		slog.Error("The result will not reach master_job_cache", "jid", call.JID, "error", err)
	}
	if err != nil {
		held := call.Hold != nil && call.Hold(call.JID, cfg.ID, load)
		slog.Error("Cannot store the result in the job cache", "jid", call.JID, "will_retry", held, "error", err)
	}
}
