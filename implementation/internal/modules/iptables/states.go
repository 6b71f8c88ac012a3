package iptables

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module's states.
func States() []*state.Func {
	rule := func(action string) func(context.Context, *state.Call, ruleStateArgs) (state.Result, error) {
		return func(ctx context.Context, call *state.Call, a ruleStateArgs) (state.Result, error) {
			return a.ensureAll(ctx, call, action)
		}
	}
	return []*state.Func{
		state.New("iptables.append", "Keep a rule, adding it at the end of its chain.", rule("A")),
		state.New("iptables.insert", "Keep a rule, adding it at a position of its chain.", rule("I")),
		state.New("iptables.delete", "Delete a rule.", rule("D")),
		state.New("iptables.chain_present", "Keep a chain.", chainPresent),
		state.New("iptables.chain_absent", "Delete a chain with its rules.", chainAbsent),
		state.New("iptables.set_policy", "Keep a chain's policy.", setPolicy),
		state.New("iptables.flush", "Delete the rules of a chain, or of a table.", flush),
	}
}

type tableArgs struct {
	state.Named
	Table string `arg:"table" default:"filter"`
	familyArg
}

func (a tableArgs) on(chain string, more ...any) function.Args {
	return function.Positional(append([]any{a.Table, chain}, more...)...).With("family", a.Family)
}

// changed records a change under the key that Salt's states use.
func (a tableArgs) changed(format string, args ...any) state.Result {
	return state.Done(format, args...).With("locale", a.Name)
}

type savingArgs struct {
	tableArgs
	Chain string `arg:"chain"`
	Save  any    `arg:"save"`
}

// saveIfStale saves the rules if the state asks for that and the file has others, and returns what it did.
func (a savingArgs) saveIfStale(ctx context.Context, call *state.Call) (string, error) {
	if !pyval.Truthy(a.Save) || call.Test {
		return "", nil
	}
	name, _ := a.Save.(string)
	file, text, err := saveArgs{name, a.familyArg}.contents(ctx, call.Env)
	essence := func(text string) (lines []string) {
		for _, line := range textedit.BareLines(text) {
			if strings.HasPrefix(line, ":") {
				line, _, _ = strings.Cut(line, " [") // without counters
			}
			if line != "" && line[0] != '#' {
				lines = append(lines, line)
			}
		}
		return lines
	}
	if err != nil || slices.Equal(essence(text), essence(hostinfo.Text(file))) {
		return "", err
	}
	return statecall.Ask[string](ctx, call, "iptables.save", function.Positional(file).With("family", a.Family))
}

type ruleStateArgs struct {
	savingArgs
	Position    string       `arg:"position"`
	Rules       []*value.Map `arg:"rules"`
	state.Extra              // the rule
}

func (a ruleStateArgs) ensureAll(ctx context.Context, call *state.Call, action string) (result state.Result, err error) {
	if a.Rules == nil {
		return a.ensure(ctx, call, action)
	}
	var comments []string
	var changed []any
	for _, rule := range a.Rules {
		one := state.Settle(call.Apply(ctx, call.Chunk.FullName(), pyval.Merge(value.NewMap("name", a.Name), rule, "", false)))
		comments, result.Outcome = append(comments, one.Comment), max(result.Outcome, one.Outcome)
		if one.Changed() {
			changed = append(changed, one.Changes.At("locale"))
			result = result.With("locale", changed)
		}
	}
	result.Comment = strings.Join(comments, "\n")
	return result, nil
}

func (a ruleStateArgs) ensure(ctx context.Context, call *state.Call, action string) (state.Result, error) {
	rule, err := buildRule(a.Keywords)
	if err != nil {
		return state.Result{}, err
	}
	command, _ := build(buildArgs{chainArgs{a.Table, a.Chain, a.familyArg}, action, a.Position, true, a.Keywords})
	has, byPosition := true, action == "D" && a.Position != ""
	if !byPosition {
		has, err = statecall.Ask[bool](ctx, call, "iptables.check", a.on(a.Chain, rule))
	}
	switch {
	case err != nil || !has && action == "D":
		return state.Done("iptables rule for %s already absent for %s (%s)", a.Name, a.Family, command), err
	case has && action != "D":
		result := state.Done("iptables rule for %s already set %s", a.Name, a.naming(action, command))
		saved, err := a.saveIfStale(ctx, call)
		if saved != "" {
			result.Comment += fmt.Sprintf("\nSaved iptables rule %s for %s\n%s\n%s", a.Name, a.Family, command, saved)
		}
		return result, err
	case call.Test:
		return state.Pending("iptables rule for %s needs to be %s %s", a.Name, map[bool]string{true: "deleted", false: "set"}[has], a.naming(action, command)), nil
	}
	name, args := "iptables.append", a.on(a.Chain, rule)
	if action != "A" {
		name, args = map[string]string{"I": "iptables.insert", "D": "iptables.delete"}[action], a.on(a.Chain, pyval.TextOrNone(a.Position), rule)
	}
	if err := statecall.Do(ctx, call, name, args); err != nil {
		return state.Failed("Failed to change the iptables rule for %s.\nAttempted rule was %s\n%v", a.Name, command, err), nil
	}
	saved, err := a.saveIfStale(ctx, call)
	switch {
	case action == "D":
		return a.changed("Delete iptables rule for %s %s", a.Name, command), err
	case saved != "":
		return a.changed("Set and saved iptables rule %s for %s\n%s\n%s", a.Name, a.Family, command, saved), err
	}
	return a.changed("Set iptables rule for %s to: %s for %s", a.Name, command, a.Family), err
}

func (a ruleStateArgs) naming(action, command string) string {
	if action == "A" {
		return "(" + command + ") for " + a.Family
	}
	return "for " + a.Family + " (" + command + ")"
}

func chainPresent(ctx context.Context, call *state.Call, a tableArgs) (state.Result, error) {
	switch has, err := statecall.Ask[bool](ctx, call, "iptables.check_chain", a.on(a.Name)); {
	case has || err != nil:
		return state.Done("iptables %s chain is already exist in %s table for %s", a.Name, a.Table, a.Family), err
	case call.Test:
		return state.Pending("iptables %s chain in %s table needs to be set for %s", a.Name, a.Table, a.Family), nil
	}
	return statecall.Change(ctx, call, "iptables.new_chain", a.on(a.Name), a.changed("iptables %s chain in %s table create success for %s", a.Name, a.Table, a.Family))
}

func chainAbsent(ctx context.Context, call *state.Call, a tableArgs) (state.Result, error) {
	switch has, err := statecall.Ask[bool](ctx, call, "iptables.check_chain", a.on(a.Name)); {
	case !has:
		return state.Done("iptables %s chain is already absent in %s table for %s", a.Name, a.Table, a.Family), err
	case call.Test:
		return state.Pending("iptables %s chain in %s table needs to be removed %s", a.Name, a.Table, a.Family), nil
	}
	if err := statecall.Do(ctx, call, "iptables.flush", a.on(a.Name)); err != nil {
		return state.Result{}, err
	}
	return statecall.Change(ctx, call, "iptables.delete_chain", a.on(a.Name), a.changed("iptables %s chain in %s table delete success for %s", a.Name, a.Table, a.Family))
}

func setPolicy(ctx context.Context, call *state.Call, a struct {
	savingArgs
	Policy string `arg:"policy,required"`
	state.Extra
}) (state.Result, error) {
	subject := fmt.Sprintf("iptables default policy for chain %s on table %s for %s", a.Chain, a.Table, a.Family)
	switch current, err := statecall.Ask[string](ctx, call, "iptables.get_policy", a.on(a.Chain)); {
	case err != nil || current == a.Policy:
		return state.Done("%s already set to %s", subject, a.Policy), err
	case call.Test:
		return state.Pending("%s needs to be set to %s", subject, a.Policy), nil
	}
	if err := statecall.Do(ctx, call, "iptables.set_policy", a.on(a.Chain, a.Policy)); err != nil {
		return state.Result{}, err
	}
	saved, err := a.saveIfStale(ctx, call)
	return a.changed("Set %sdefault policy for %s to %s family %s", map[bool]string{true: "and saved "}[saved != ""], a.Chain, a.Policy, a.Family), err
}

func flush(ctx context.Context, call *state.Call, a struct {
	savingArgs
	state.Extra
}) (state.Result, error) {
	if call.Test {
		return state.Pending("iptables rules in %s table %s chain %s family needs to be flushed", a.Name, a.Table, a.Family), nil
	}
	result, err := statecall.Change(ctx, call, "iptables.flush", a.on(a.Chain), a.changed("Flush iptables rules in %s table %s chain %s family", a.Table, a.Chain, a.Family))
	if err == nil {
		_, err = a.saveIfStale(ctx, call)
	}
	return result, err
}
