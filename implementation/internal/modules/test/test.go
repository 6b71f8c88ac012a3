// Package test is Salt's test module: functions for checking that a minion works.
package test

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/release"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's functions.
func Functions() []*execution.Func {
	versionsReport := constant("test.versions_report", "Return the versions of saltgo and the system as text.", release.Report)
	randomHash := function.New("test.random_hash", "Return the hash of a random number.", randomHash)
	return []*execution.Func{
		function.New("test.provider", "Return the name of the file that provides a module in Salt.", provider),
		constant("test.ping", "Return True, to show that the minion answers.", func() bool { return true }),
		constant("test.true", "Return True.", func() bool { return true }),
		constant("test.false", "Return False.", func() bool { return false }),
		constant("test.version", "Return the Salt version that saltgo follows.", func() string { return release.SaltVersion }),
		constant("test.versions_information", "Return the versions of saltgo and the system.", release.Information),
		versionsReport, versionsReport.Alias("test.versions"),
		randomHash, randomHash.Alias("test.rand_str"),
		execution.Getter("test.get_opts", "Return the minion's configuration.", func(env *execution.Env) any { return value.Clone(env.Opts()) }),
		execution.Plain("test.echo", "Return the text.", echo),
		execution.Plain("test.outputter", "Return the data, to try an outputter on.", outputter),
		execution.Plain("test.arg", "Return the arguments.", describeArgs(func(v any) any { return v })),
		execution.Plain("test.arg_type", "Return the Python type of each argument.", describeArgs(typeOf)),
		execution.Plain("test.arg_clean", "Return the arguments, without Salt's own keywords.", argClean),
		execution.Plain("test.arg_repr", "Return the arguments as Python writes them.", argRepr),
		execution.Plain("test.kwarg", "Return the keyword arguments.", kwarg),
		execution.Plain("test.fib", "Return a Fibonacci number and the seconds it took.", fib),
		execution.Plain("test.exception", "Fail as a crashing function does.", exception),
		execution.Plain("test.assertion", "Fail unless the argument is true.", assertion),
		function.New("test.sleep", "Wait for some seconds, then return True.", sleep),
		function.New("test.rand_sleep", "Wait for up to max seconds, then return True.", randomSleep),
		function.New("test.retcode", "Return True with the given return code.", retcode),
		function.New("test.conf_test", "Return the option test.foo.", confTest),
		function.New("test.cross_test", "Run another function through this one.", crossTest),
		function.New("test.try", "Run a function, and return None if it fails.", try),
	}
}

func constant[R any](name, doc string, get func() R) *execution.Func {
	return execution.Getter(name, doc, func(*execution.Env) R { return get() })
}

func echo(a struct {
	Text any `arg:"text,required"`
}) (any, error) {
	return a.Text, nil
}

func outputter(a struct {
	Data any `arg:"data,required"`
}) (any, error) {
	return a.Data, nil
}

type anyArgs struct {
	Args   []any      `arg:"*args"`
	Kwargs *value.Map `arg:"**kwargs"`
}

func describeArgs(describe func(any) any) func(anyArgs) (*value.Map, error) {
	return func(a anyArgs) (*value.Map, error) {
		args, kwargs := make([]any, len(a.Args)), value.NewMap()
		for i, v := range a.Args {
			args[i] = describe(v)
		}
		for name, v := range a.Kwargs.All() {
			kwargs.Set(name, describe(v))
		}
		return value.NewMap("args", args, "kwargs", kwargs), nil
	}
}

func typeOf(v any) any { return "<class '" + pyval.TypeName(v) + "'>" }

func argClean(a anyArgs) (*value.Map, error) {
	return value.NewMap("args", a.Args, "kwargs", function.UserKeywords(a.Kwargs)), nil
}

func argRepr(a anyArgs) (*value.Map, error) {
	items := strings.TrimSuffix(pyval.Repr(a.Args)[1:], "]")
	if len(a.Args) == 1 {
		items += ","
	}
	return value.NewMap("args", "("+items+")", "kwargs", pyval.Repr(a.Kwargs)), nil
}

func kwarg(a struct {
	Kwargs *value.Map `arg:"**kwargs"`
}) (*value.Map, error) {
	return a.Kwargs, nil
}

func fib(a struct {
	Num int `arg:"num,required"`
}) ([]any, error) {
	const largest = 92 // the next needs more than 63 bits
	if a.Num < 0 || a.Num > largest {
		return nil, function.BadArguments("num must be from 0 to %d", largest)
	}
	start := time.Now()
	var current, next int64 = 0, 1
	for range a.Num {
		current, next = next, current+next
	}
	return []any{current, time.Since(start).Seconds()}, nil
}

func exception(a struct {
	Message string `arg:"message" default:"Test Exception"`
}) (any, error) {
	return nil, &function.CrashError{Cause: "Exception: " + a.Message}
}

func assertion(a struct {
	Assertion bool `arg:"assertion,required"`
}) (any, error) {
	if !a.Assertion {
		return nil, &function.CrashError{Cause: errors.New("AssertionError")}
	}
	return nil, nil
}

func sleep(ctx context.Context, _ *execution.Env, a struct {
	Length time.Duration `arg:"length,required"`
}) (bool, error) {
	return true, delay.Sleep(ctx, a.Length)
}

func randomSleep(ctx context.Context, _ *execution.Env, a struct {
	Max time.Duration `arg:"max" default:"60"`
}) (bool, error) {
	return true, delay.Sleep(ctx, rand.N(max(a.Max, 1)))
}

func retcode(_ context.Context, env *execution.Env, a struct {
	Code int `arg:"code" default:"42"`
}) (bool, error) {
	env.SetRetcode(a.Code)
	return true, nil
}

func randomHash(_ context.Context, env *execution.Env, a struct {
	Size     int64  `arg:"size" default:"9999999999"`
	HashType string `arg:"hash_type"`
}) (string, error) {
	return digest.Hex(cmp.Or(a.HashType, env.Config().HashType), strconv.AppendInt(nil, rand.N(max(a.Size, 1)), 10))
}

func confTest(ctx context.Context, env *execution.Env, _ function.NoArgs) (any, error) {
	return env.Call(ctx, "config.option", function.Positional("test.foo", "unconfigured"))
}

func crossTest(ctx context.Context, env *execution.Env, a struct {
	Func string `arg:"func,required"`
	Args []any  `arg:"args"`
}) (any, error) {
	return env.Call(ctx, a.Func, function.Args{Positional: a.Args})
}

func try(ctx context.Context, env *execution.Env, a struct {
	Module      string     `arg:"module,required"`
	ReturnError bool       `arg:"return_try_exception"`
	Kwargs      *value.Map `arg:"**kwargs"`
}) (any, error) {
	result, err := env.Call(ctx, a.Module, function.Args{Keywords: a.Kwargs})
	if err != nil && a.ReturnError {
		return err.Error(), nil
	}
	return result, nil
}
