// Package debconf answers the questions of Debian's packages before they are asked.
package debconf

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return statecall.Needing("debconf-get-selections",
		function.New("debconf.get_selections", "Return each package's questions, types and answers.", func(ctx context.Context, env *execution.Env, a struct {
			WithEmpty bool `arg:"fetchempty" default:"true"`
		}) (map[string][][]string, error) {
			return selections(ctx, a.WithEmpty)
		}),
		function.New("debconf.show", "Return one package's questions, types and answers, or None.", func(ctx context.Context, env *execution.Env, a state.Named) (any, error) {
			all, err := selections(ctx, true)
			if all[a.Name] == nil {
				return nil, err
			}
			return all[a.Name], err
		}),
		function.New("debconf.set", "Answer a question.", setAnswer),
		function.New("debconf.set_file", "Load answers from a file.", func(ctx context.Context, env *execution.Env, a struct {
			Path    string `arg:"path,required"`
			Saltenv string `arg:"saltenv"`
		}) (bool, error) {
			text, err := env.Files().Read(ctx, a.Path, env.Saltenv(a.Saltenv))
			if err != nil {
				return false, err
			}
			return true, load(ctx, string(text))
		}),
	)
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("debconf.set", "Keep a package's questions answered.", set),
		state.New("debconf.set_file", "Load answers from a source.", setFile),
	}
}

func selections(ctx context.Context, withEmpty bool) (map[string][][]string, error) {
	out, err := systool.Run(ctx, "debconf-get-selections")
	byPackage := map[string][][]string{}
	for _, line := range textedit.BareLines(out) {
		if fields := strings.SplitN(line, "\t", 4); len(fields) == 4 && line[0] != '#' && (withEmpty || fields[3] != "") {
			byPackage[fields[0]] = append(byPackage[fields[0]], fields[1:])
		}
	}
	return byPackage, err
}

// load gives the answers on standard input, since some are passwords.
func load(ctx context.Context, text string) error {
	_, err := systool.RunCommand(ctx, subprocess.Command{Argv: []string{"debconf-set-selections"}, Stdin: []byte(textedit.Terminate(text, "\n"))})
	return err
}

func setAnswer(ctx context.Context, env *execution.Env, a struct {
	Package  string   `arg:"package,required"`
	Question string   `arg:"question,required"`
	Type     string   `arg:"type,required"`
	Value    string   `arg:"value,required"`
	More     []string `arg:"*extra"`
}) (bool, error) {
	answer := strings.Join(append([]string{a.Value}, a.More...), " ")
	if err := cmp.Or(textedit.OneWord("A package, question or type", a.Package, a.Question, a.Type), textedit.OneLine("An answer", answer)); err != nil {
		return false, err
	}
	return true, load(ctx, strings.Join([]string{a.Package, a.Question, a.Type, answer}, " "))
}

func set(ctx context.Context, call *state.Call, a struct {
	state.Named
	Data *value.Map `arg:"data,required"`
	state.Extra
}) (result state.Result, err error) {
	current, err := statecall.Ask[[]any](ctx, call, "debconf.show", function.Positional(a.Name))
	if err != nil {
		return result, err
	}
	for key, item := range a.Data.All() {
		given, _ := item.(*value.Map)
		question, kind, answer := pyval.Str(key), pyval.Str(given.At("type")), pyval.Str(given.At("value"))
		if !given.Has("type") || !given.Has("value") {
			return result, fmt.Errorf("The question %s needs a type and a value", question)
		} else if kind == "boolean" { // unlike in Salt, the text false is false
			answer = strconv.FormatBool(pyval.Truthy(given.At("value")) && !strings.EqualFold(answer, "false"))
		}
		shown := map[bool]string{true: "(password hidden)", false: answer}[kind == "password"]
		switch {
		case pyval.Contains(current, []any{question, kind, answer}):
			result.Comment = cmp.Or(result.Comment, "Unchanged answers: ") + question + " "
		case call.Test:
			result.Outcome = state.WouldChange
			result = result.With(question, "New value: "+shown)
		default:
			if err := statecall.Do(ctx, call, "debconf.set", function.Positional(a.Name, question, kind, answer)); err != nil {
				return result, err
			}
			result = result.With(question, shown)
		}
	}
	if !result.Changed() {
		result.Comment = "All specified answers are already set"
	}
	return result, nil
}

func setFile(ctx context.Context, call *state.Call, a struct {
	state.Named
	Source any `arg:"source,required"`
	statecall.SourceArgs
}) (state.Result, error) {
	if call.Test {
		return state.Pending("Debconf selections would have been set."), nil
	}
	text, err := a.Text(ctx, call, a.Source)
	if err == nil {
		err = load(ctx, text)
	}
	return state.Done("Debconf selections were set."), err
}
