package runners

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

type anyArgs struct {
	Args     []any      `arg:"*args" salt:"args"`
	Keywords *value.Map `arg:"**kwargs" salt:"kwargs"`
}

type sleepArgs struct {
	Duration time.Duration `arg:"s_time" default:"10"`
}

type optionArgs struct {
	Key       string `arg:"key,required"`
	Default   any    `arg:"default" default:"\"\""`
	Delimiter string `arg:"delimiter" default:":"`
}

type errorArgs struct {
	Name    string `arg:"name"`
	Message string `arg:"message"`
}

// testRunners are for trying out a master and its clients.
func testRunners() []*runner {
	echo := function.New("test.arg", "Return the arguments as they arrived.",
		func(_ context.Context, _ *env, a anyArgs) (anyArgs, error) { return a, nil })
	return []*runner{
		echo, echo.Alias("test.raw_arg"),
		function.New("test.sleep", "Wait for some seconds, and return True.",
			func(ctx context.Context, _ *env, a sleepArgs) (bool, error) {
				return true, delay.Sleep(ctx, a.Duration)
			}),
		function.New("test.stdout_print", "Show how output (foo) differs from a result (bar).",
			func(_ context.Context, e *env, _ function.NoArgs) (string, error) {
				_, err := fmt.Fprintln(e.options.Stdout, "foo")
				return "bar", err
			}),
		function.New("test.stream", "Fire a progress event ten times a second, for ten seconds.", stream),
		function.New("test.get_opts", "Return the master's configuration.",
			func(_ context.Context, e *env, _ function.NoArgs) (*value.Map, error) {
				return e.config.Opts.Clone(), nil
			}),
		function.New("config.get", "Return one option of the master, or a part of one.",
			func(_ context.Context, e *env, a optionArgs) (any, error) {
				if setting, set := pyval.Traverse(e.config.Opts, a.Key, a.Delimiter); set {
					return value.Clone(setting), nil
				}
				return a.Default, nil
			}),
		function.New("error.error", "Fail with an error of the given name, if there is one.",
			func(_ context.Context, _ *env, a errorArgs) (*value.Map, error) {
				if a.Name != "" {
					return nil, errors.New(a.Name + ": " + a.Message)
				}
				return value.NewMap(), nil
			}),
	}
}

func stream(ctx context.Context, e *env, _ function.NoArgs) (bool, error) {
	for percent := 1; percent < 100; percent++ {
		e.progress(ctx, value.NewMap("message", fmt.Sprintf("Runner is %d%% done", percent)))
		if err := delay.Sleep(ctx, 100*time.Millisecond); err != nil {
			return false, err
		}
	}
	return true, nil
}
