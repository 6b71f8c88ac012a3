// Package publish runs functions on other minions, and runners, through the master.
package publish

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// The pause between two requests for a peer job's returns grows from the first to the longest.
const (
	firstPollPause   = 20 * time.Millisecond
	longestPollPause = 300 * time.Millisecond
)

// Functions returns the publish.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("publish.publish", "Run a function on other minions, as the master's peer option allows.", publish),
		function.New("publish.full_data", "Like publish.publish, with each result under the key ret.", publishFull),
		function.New("publish.runner", "Run a runner on the master, as its peer_run option allows.", publishRunner),
	}
}

type callArgs struct {
	Function string `arg:"fun,required"`
	Arg      any    `arg:"arg"`
}

func (a callArgs) arguments() []any {
	if text, ok := a.Arg.(string); ok {
		a.Arg = function.ParseValue(text)
	}
	arguments := []any{}
	if a.Arg != nil {
		_ = function.Convert(a.Arg, &arguments) // any value converts to a list
	}
	return arguments
}

type publishArgs struct {
	Target any `arg:"tgt,required"`
	callArgs
	TargetType string `arg:"tgt_type" default:"glob"`
	Returner   string `arg:"returner" default:""`
	Timeout    int    `arg:"timeout" default:"5"`
}

func publish(ctx context.Context, env *execution.Env, a publishArgs) (*value.Map, error) {
	returns, err := a.collect(ctx, env, "clean")
	if err != nil {
		return nil, err
	}
	results := value.NewMap()
	for minion, entry := range returns.All() {
		result, _ := pyval.Step(entry, "ret")
		results.Set(minion, result)
	}
	return results, nil
}

func publishFull(ctx context.Context, env *execution.Env, a publishArgs) (*value.Map, error) {
	return a.collect(ctx, env, "full")
}

// collect publishes and then polls, so the master never holds a request open while minions answer.
func (a publishArgs) collect(ctx context.Context, env *execution.Env, form string) (*value.Map, error) {
	if env.Masterless() || strings.HasPrefix(a.Function, "publish.") {
		slog.Error("Cannot publish without a master, nor publish the publish module itself")
		return value.NewMap(), nil
	}
	reply, err := env.Request(ctx, "minion_pub", value.NewMap("fun", a.Function, "arg", a.arguments(), "tgt", a.Target,
		"tgt_type", a.TargetType, "ret", a.Returner, "tmo", int64(a.Timeout), "form", form, "no_parse", []any{}))
	if err != nil {
		return nil, fmt.Errorf("'%s' publish failed: %w", a.Function, err)
	}
	publication, _ := reply.(*value.Map)
	if publication == nil || !pyval.Truthy(publication.At("jid")) {
		slog.Warn("The master published nothing: no minion matched, or its peer option forbids this", "function", a.Function)
		return value.NewMap(), nil
	}
	expected, _ := publication.At("minions").([]any)

	deadline := time.Now().Add(time.Duration(a.Timeout) * time.Second)
	for pause := firstPollPause; ; pause = min(2*pause, longestPollPause) {
		if err := delay.Sleep(ctx, pause); err != nil {
			return nil, err
		}
		last := time.Now().After(deadline)
		reply, err := env.Request(ctx, "pub_ret", value.NewMap("jid", publication.At("jid")))
		if err != nil {
			return nil, fmt.Errorf("'%s' publish failed: %w", a.Function, err)
		}
		returns, ok := reply.(*value.Map)
		if !ok {
			returns = value.NewMap()
		}
		if last || !slices.ContainsFunc(expected, func(minion any) bool { return !returns.Has(minion) }) {
			return returns, nil
		}
	}
}

func publishRunner(ctx context.Context, env *execution.Env, a struct {
	callArgs
	Timeout int `arg:"timeout" default:"5"`
}) (any, error) {
	if env.Masterless() {
		return "No access to master. If using salt-call with --local, please remove.", nil
	}
	return env.Request(ctx, "minion_runner",
		value.NewMap("fun", a.Function, "arg", a.arguments(), "tmo", int64(a.Timeout), "no_parse", []any{}))
}
