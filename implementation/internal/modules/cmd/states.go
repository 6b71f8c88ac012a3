package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the cmd.* states.
func States() []*state.Func {
	waiting := state.New("cmd.wait", "Run a command only when a watched state changes.", statecall.Wait)
	return []*state.Func{
		state.New("cmd.run", "Run a shell command.", runCommand),
		state.New("cmd.script", "Download a script and run it.", runScript),
		waiting, waiting.Alias("cmd.watch"),
		state.New("cmd.wait_script", "Run a script only when a watched state changes.", statecall.Wait),
		state.New("cmd.mod_watch", "Run the command or script because a watched state changed.", runWatched),
	}
}

type stateArgs struct {
	state.Named
	Cwd           string    `arg:"cwd"`
	Runas         string    `arg:"runas"`
	Env           variables `arg:"env"`
	Stateful      any       `arg:"stateful" default:"false"`
	IgnoreTimeout bool      `arg:"ignore_timeout"`
	Source        string    `arg:"source"`
	WatchedAs     string    `arg:"sfun,keyword"`
	filesource.Variables
	// The other arguments are those of the execution function cmd.run_all.
	state.Extra
}

// variables is an env argument: a mapping, or a list of them.
type variables struct{ given any }

// Bind implements function.Binder.
func (e *variables) Bind(v any) error {
	if kind := pyval.TypeName(v); v != nil && kind != "list" && kind != "dict" {
		return errors.New("Invalidly-formatted 'env' parameter. See documentation.")
	}
	e.given = v
	return nil
}

// testName returns the command that a stateful command wants run in its place in a test run.
func (a stateArgs) testName(call *state.Call) string {
	if list, _ := a.Stateful.([]any); len(list) > 0 && call.Test {
		if settings, ok := list[0].(*value.Map); ok && settings.Has("test_name") {
			return pyval.Str(settings.At("test_name"))
		}
	}
	return ""
}

func runWatched(ctx context.Context, call *state.Call, a stateArgs) (state.Result, error) {
	if strings.HasSuffix(a.WatchedAs, "script") {
		return runScript(ctx, call, a)
	}
	return runCommand(ctx, call, a)
}

func runCommand(ctx context.Context, call *state.Call, a stateArgs) (state.Result, error) {
	command := cmp.Or(a.testName(call), a.Name)
	if call.Test && a.testName(call) == "" {
		return a.forecast(state.Pending(`Command "%s" would have been executed`, command).With("cmd", command)), nil
	}
	return a.execute(ctx, call, "cmd.run_all", command, fmt.Sprintf(`Command "%s" run`, command))
}

func runScript(ctx context.Context, call *state.Call, a stateArgs) (state.Result, error) {
	name := cmp.Or(a.testName(call), a.Name)
	if call.Test && a.testName(call) == "" {
		return a.forecast(state.Pending("Command '%s' would have been executed", name)), nil
	}
	source, args, hasArgs := strings.Cut(name, " ")
	if hasArgs && !pyval.Truthy(a.Keywords.At("args")) {
		a.Keywords.Set("args", args)
	}
	merged, err := a.Over(value.NewMap())
	if err != nil {
		return state.Result{}, err
	}
	a.Keywords.Set("context", merged)
	source = cmp.Or(a.Source, source)
	result, err := a.execute(ctx, call, "cmd.script", source, fmt.Sprintf("Command '%s' run", name))
	if result.Changed() && result.Changes.Has("cache_error") {
		result.Comment = fmt.Sprintf("Unable to cache script %s from saltenv '%s'", source, call.FileEnv)
	}
	return result, err
}

// forecast is a test run's answer. Nothing is known of what a stateful command would change.
func (a stateArgs) forecast(result state.Result) state.Result {
	if pyval.Truthy(a.Stateful) {
		return state.Pending("")
	}
	return result
}

func (a stateArgs) execute(ctx context.Context, call *state.Call, runner, command, comment string) (state.Result, error) {
	if err := call.Refuse("root"); err != nil {
		return state.Result{}, err
	}
	if a.Cwd != "" && !fsops.IsDir(a.Cwd) {
		return state.Failed(`Desired working directory "%s" is not available`, a.Cwd), nil
	}
	args := function.Args{Positional: []any{command}, Keywords: a.Keywords}.With("python_shell", true).
		With("cwd", a.Cwd).With("runas", a.Runas).With("env", a.Env.given).With("saltenv", call.FileEnv)
	answer, err := call.Call(ctx, runner, args)
	ran, ok := answer.(*value.Map)
	if err != nil || !ok {
		return state.Failed("%s returned %s", runner, pyval.Repr(answer)), err
	}
	if a.IgnoreTimeout && ran.At("retcode") == int64(1) && strings.Contains(pyval.Str(ran.At("stdout")), "Timed out after") {
		ran.Set("retcode", int64(0))
	}
	result := state.Result{Outcome: state.OutcomeOf(!pyval.Truthy(ran.At("retcode"))), Comment: comment, Changes: ran}
	if pyval.Truthy(a.Stateful) {
		result = reinterpret(result.Outcome, ran)
	}
	if call.Test && result.Outcome == state.Success && result.Changed() {
		result.Outcome = state.WouldChange
	}
	return result, nil
}

// reinterpret takes a stateful command at its word: its output is a JSON object, or ends in a line of key=value pairs.
func reinterpret(outcome state.Outcome, ran *value.Map) state.Result {
	result := state.Result{Outcome: outcome}
	stdout, _ := ran.At("stdout").(string)
	if stdout == "" {
		result.Comment, _ = ran.At("stderr").(string)
		return result
	}
	parsed, err := value.ParseJSON([]byte(stdout))
	report, isObject := parsed.(*value.Map)
	rest := ""
	if err == nil && !isObject {
		return state.Failed("script JSON output must be a JSON object (e.g., {})!")
	} else if err != nil {
		cut := strings.LastIndexByte(strings.TrimRight(stdout, " \t\r\n"), '\n')
		report, rest = parsePairs(stdout[cut+1:]), stdout[:max(cut, 0)]
		if report == nil {
			return state.Failed("Failed parsing script output! Stdout must be JSON or a line of name=value pairs.").WithAll(ran)
		}
		if cut < 0 { // Salt keeps a lone line, less its last character
			rest = stdout[:len(stdout)-1]
		}
	}
	if comment, ok := report.Get("comment"); ok {
		result.Comment = statecall.CommentText(comment)
		report.Delete("comment")
	}
	switch changed := strings.ToLower(pyval.Str(cmp.Or[any](report.At("changed"), "no"))); {
	case slices.Contains([]string{"false", "no", "0"}, changed):
		return result
	case !slices.Contains([]string{"true", "yes", "1"}, changed):
		return state.Failed("Failed parsing boolean value: %s", changed)
	}
	return result.WithAll(report).WithAll(ran).WithAll(report).With("stdout", rest)
}

func parsePairs(line string) *value.Map {
	words, err := subprocess.SplitWords(line)
	if err != nil {
		return nil
	}
	pairs := value.NewMap()
	for _, word := range words {
		key, text, ok := strings.Cut(word, "=")
		if !ok {
			return nil
		}
		pairs.Set(key, text)
	}
	return pairs
}
