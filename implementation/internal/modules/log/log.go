// Package log lets templates write to the minion's log.
package log

import (
	"context"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/logging"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
)

// Functions returns the log.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("log.debug", "Log a message at level debug.", logAt(slog.LevelDebug)),
		function.New("log.info", "Log a message at level info.", logAt(slog.LevelInfo)),
		function.New("log.warning", "Log a message at level warning.", logAt(slog.LevelWarn)),
		function.New("log.error", "Log a message at level error.", logAt(slog.LevelError)),
		function.New("log.exception", "Log a message at level error.", logAt(slog.LevelError)),
		function.New("log.critical", "Log a message at level critical.", logAt(logging.LevelCritical)),
	}
}

type logArgs struct {
	Message any `arg:"message,required"`
}

func logAt(level slog.Level) func(context.Context, *execution.Env, logArgs) (bool, error) {
	return func(ctx context.Context, _ *execution.Env, a logArgs) (bool, error) {
		slog.Log(ctx, level, pyval.Str(a.Message))
		return true, nil
	}
}
