// Package aliases manages mail aliases in /etc/aliases, or the file that the option aliases.file names.
// Its states are called alias.
package aliases

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("aliases.list_aliases", "Return the target of each mail alias.", func(ctx context.Context, env *execution.Env, _ function.NoArgs) (*value.Map, error) {
			return list(ctx, env)
		}),
		function.New("aliases.get_target", "Return a mail alias's target, or ''.", func(ctx context.Context, env *execution.Env, a aliasArg) (any, error) {
			targets, err := list(ctx, env)
			return cmp.Or[any](targets.At(a.Alias), ""), err
		}),
		function.New("aliases.has_target", "Return whether a mail alias has a target.", func(ctx context.Context, env *execution.Env, a targetArgs) (bool, error) {
			targets, err := list(ctx, env)
			return targets.At(a.Alias) == a.text(), err
		}),
		function.New("aliases.set_target", "Set a mail alias.", func(ctx context.Context, env *execution.Env, a targetArgs) (bool, error) {
			if a.text() == "" || strings.Contains(a.Alias, ":") {
				return false, function.BadArguments("An alias needs a target, and cannot hold a colon")
			}
			return replace(ctx, env, a.Alias, a.text())
		}),
		function.New("aliases.rm_alias", "Remove a mail alias.", func(ctx context.Context, env *execution.Env, a aliasArg) (bool, error) {
			return replace(ctx, env, a.Alias, "")
		}),
	}
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("alias.present", "Keep a mail alias.", present),
		state.New("alias.absent", "Remove a mail alias.", absent),
	}
}

type aliasArg struct {
	Alias string `arg:"alias,required"`
}

type targetArg struct {
	Targets []string `arg:"target,required"`
}

func (a targetArg) text() string { return strings.Join(a.Targets, ", ") }

type targetArgs struct {
	aliasArg
	targetArg
}

// An entry is a line with those that continue it. A comment has only text.
type entry struct{ alias, target, comment, text string }

func read(ctx context.Context, env *execution.Env) (path string, entries []entry, err error) {
	path = cmp.Or(statecall.Option(ctx, env, "aliases.file"), "/etc/aliases")
	text, err := fsops.ReadOptional(path)
	for _, line := range textedit.BareLines(text) {
		bare := strings.TrimSpace(line)
		if last := len(entries) - 1; bare != "" && bare[0] != '#' && line[0] != bare[0] && last >= 0 && entries[last].alias != "" {
			entries[last].target, entries[last].text = strings.TrimSpace(entries[last].target+" "+bare), entries[last].text+"\n"+line
			continue
		}
		e := entry{text: line}
		data, _, _ := strings.Cut(line, "#")
		if alias, target, ok := strings.Cut(data, ":"); ok {
			e.alias, e.target, e.comment = strings.TrimSpace(alias), strings.TrimSpace(target), line[len(strings.TrimRight(data, " \t")):]
		}
		entries = append(entries, e)
	}
	return path, entries, err
}

func list(ctx context.Context, env *execution.Env) (*value.Map, error) {
	_, entries, err := read(ctx, env)
	targets := value.NewMap()
	for _, e := range entries {
		if e.alias != "" {
			targets.Set(e.alias, e.target)
		}
	}
	return targets, err
}

var editing sync.Mutex

// replace sets an alias, or with an empty target removes it.
func replace(ctx context.Context, env *execution.Env, alias, target string) (bool, error) {
	editing.Lock()
	defer editing.Unlock()
	path, entries, err := read(ctx, env)
	if err = cmp.Or(err, textedit.OneWord("An alias", alias), textedit.OneLine("An alias's target", target)); err != nil {
		return false, err
	}
	var text strings.Builder
	for _, e := range append(entries, entry{alias: alias}) {
		if e.alias == alias {
			e.target, target = target, ""
			if e.text = ""; e.target == "" {
				continue
			}
		}
		if e.target != "" && !strings.Contains(e.text, "\n") {
			e.text = e.alias + ": " + e.target + e.comment
		}
		text.WriteString(e.text + "\n")
	}
	if err = fsops.WriteText(path, text.String()); err == nil && subprocess.Which("newaliases") != "" {
		_, err = systool.Run(ctx, "newaliases")
	}
	return err == nil, err
}

func present(ctx context.Context, call *state.Call, a struct {
	state.Named
	Target any `arg:"target,required"`
}) (state.Result, error) {
	has, err := statecall.Ask[bool](ctx, call, "aliases.has_target", function.Positional(a.Name, a.Target))
	switch {
	case has || err != nil:
		return state.Done("Alias %s already present", a.Name), err
	case call.Test:
		return state.Pending("Alias %s -> %s is set to be added", a.Name, pyval.Str(a.Target)), nil
	}
	return statecall.Change(ctx, call, "aliases.set_target", function.Positional(a.Name, a.Target),
		state.Done("Set email alias %s -> %s", a.Name, pyval.Str(a.Target)).With("alias", a.Name))
}

func absent(ctx context.Context, call *state.Call, a state.Named) (state.Result, error) {
	has, err := statecall.Ask[bool](ctx, call, "aliases.get_target", function.Positional(a.Name))
	switch {
	case !has:
		return state.Done("Alias %s already absent", a.Name), err
	case call.Test:
		return state.Pending("Alias %s is set to be removed", a.Name), nil
	}
	return statecall.Change(ctx, call, "aliases.rm_alias", function.Positional(a.Name), state.Done("Removed alias %s", a.Name).With("alias", a.Name))
}
