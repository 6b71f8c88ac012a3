// Package cmd is Salt's cmd module: running commands and scripts.
package cmd

import (
	"cmp"
	"context"
	"errors"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("cmd.run", "Run a command and return its output and errors together.", runCombined),
		function.New("cmd.shell", "Like cmd.run, but always through a shell.", runInShell),
		function.New("cmd.run_stdout", "Run a command and return its standard output.", part(func(r Result) string { return r.Stdout })),
		function.New("cmd.run_stderr", "Run a command and return its standard error.", part(func(r Result) string { return r.Stderr })),
		function.New("cmd.run_all", "Run a command and return its pid, retcode, stdout and stderr.", runAll),
		function.New("cmd.retcode", "Run a command and return its exit status.", part(func(r Result) int { return r.Retcode })),
		function.New("cmd.run_bg", "Start a command in the background and return its pid.", runInBackground),
		function.New("cmd.script", "Fetch a script, run it, and return what cmd.run_all would.", script),
		function.New("cmd.script_retcode", "Fetch a script, run it, and return its exit status.", scriptRetcode),
		function.New("cmd.exec_code", "Run source code with an interpreter and return its output.", execCode),
		function.New("cmd.exec_code_all", "Run source code with an interpreter and return what cmd.run_all would.", execCodeAll),
		execution.Plain("cmd.which", "Return the path of a program, or None.", which),
		execution.Plain("cmd.which_bin", "Return the path of the first of several programs that exists.", whichBin),
		execution.Plain("cmd.has_exec", "Return whether a program exists.", hasExec),
		execution.Getter("cmd.shells", "List the shells in /etc/shells.", shells),
	}
}

type commandArgs struct {
	Cmd any `arg:"cmd,required"`
	options
}

func runAll(ctx context.Context, env *execution.Env, a commandArgs) (Result, error) {
	return a.run(ctx, env, a.Cmd)
}

func part[R any](pick func(Result) R) func(context.Context, *execution.Env, commandArgs) (R, error) {
	return func(ctx context.Context, env *execution.Env, a commandArgs) (R, error) {
		result, err := runAll(ctx, env, a)
		return pick(result), err
	}
}

func runCombined(ctx context.Context, env *execution.Env, a commandArgs) (string, error) {
	a.RedirectStderr = cmp.Or(a.RedirectStderr, new(true))
	result, err := runAll(ctx, env, a)
	if err == nil && a.RaiseErr && !a.IgnoreRetcode && result.Retcode != 0 {
		return "", errors.New(result.Stdout)
	}
	return result.Stdout, err
}

func runInShell(ctx context.Context, env *execution.Env, a commandArgs) (string, error) {
	a.PythonShell = cmp.Or(a.PythonShell, new(true))
	return runCombined(ctx, env, a)
}

func runInBackground(ctx context.Context, env *execution.Env, a commandArgs) (*value.Map, error) {
	a.Background = true
	result, err := runAll(ctx, env, a)
	return value.NewMap("pid", int64(result.PID)), err
}

type programArgs struct {
	Cmd string `arg:"cmd,required"`
}

func which(a programArgs) (any, error) {
	if path := subprocess.Which(a.Cmd); path != "" {
		return path, nil
	}
	return nil, nil
}

func whichBin(a struct {
	Cmds []string `arg:"cmds,required"`
}) (any, error) {
	for _, name := range a.Cmds {
		if path := subprocess.Which(name); path != "" {
			return path, nil
		}
	}
	return nil, nil
}

func hasExec(a programArgs) (bool, error) { return subprocess.Which(a.Cmd) != "", nil }

func shells(*execution.Env) []any {
	paths := []any{}
	for _, row := range hostinfo.Rows("/etc/shells") {
		paths = append(paths, row[0])
	}
	return paths
}
