// Package iptables manages the rules and chains of iptables and ip6tables.
package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return statecall.Needing("iptables",
		execution.Plain("iptables.build_rule", "Turn keywords into the text of a rule.", build),
		function.New("iptables.check", "Return whether a chain has a rule.", func(ctx context.Context, env *execution.Env, a ruleArgs) (bool, error) {
			return a.holds(ctx, "-C", a.Rule)
		}),
		function.New("iptables.check_chain", "Return whether a chain exists.", func(ctx context.Context, env *execution.Env, a chainArgs) (bool, error) {
			return a.holds(ctx, "-S", "")
		}),
		function.New("iptables.append", "Add a rule at the end of a chain.", func(ctx context.Context, env *execution.Env, a ruleArgs) (bool, error) {
			return a.does(ctx, "-A", a.Rule)
		}),
		function.New("iptables.insert", "Add a rule at a position; a negative one counts from the end.", insert),
		function.New("iptables.delete", "Delete a rule, or that at a position.", func(ctx context.Context, env *execution.Env, a positionArgs) (string, error) {
			if a.Position != 0 {
				a.Rule = strconv.Itoa(a.Position)
			}
			return a.run(ctx, "-D", a.Rule)
		}),
		function.New("iptables.new_chain", "Make a chain.", func(ctx context.Context, env *execution.Env, a chainArgs) (bool, error) { return a.does(ctx, "-N", "") }),
		function.New("iptables.delete_chain", "Delete a chain.", func(ctx context.Context, env *execution.Env, a chainArgs) (bool, error) { return a.does(ctx, "-X", "") }),
		function.New("iptables.flush", "Delete the rules of a chain, or of a table.", func(ctx context.Context, env *execution.Env, a chainArgs) (string, error) {
			return a.run(ctx, "-F", "")
		}),
		function.New("iptables.get_policy", "Return a chain's policy.", func(ctx context.Context, env *execution.Env, a chainArgs) (any, error) {
			out, err := a.run(ctx, "-S", "")
			if fields := strings.Fields(out); len(fields) > 2 && fields[0] == "-P" {
				return fields[2], nil
			}
			return nil, err
		}),
		function.New("iptables.set_policy", "Set a chain's policy.", func(ctx context.Context, env *execution.Env, a struct {
			chainArgs
			Policy string `arg:"policy,required"`
		}) (string, error) {
			return a.run(ctx, "-P", quoted(a.Policy))
		}),
		function.New("iptables.save", "Save the rules to the file that loads at boot, or another.", save),
	)
}

type familyArg struct {
	Family string `arg:"family,keyword" default:"ipv4"`
}

func (a familyArg) program() string {
	return map[bool]string{true: "ip6tables", false: "iptables"}[a.Family == "ipv6"]
}

type chainArgs struct {
	Table string `arg:"table" default:"filter"`
	Chain string `arg:"chain"`
	familyArg
}

func (a chainArgs) run(ctx context.Context, action, rule string) (string, error) {
	words, err := subprocess.SplitWords(rule)
	if a.Family != "ipv4" && a.Family != "ipv6" {
		err = function.BadArguments("The family must be ipv4 or ipv6")
	} else if a.Chain != "" {
		words = append([]string{a.Chain}, words...)
	} else if action != "-F" {
		err = function.BadArguments("Chain needs to be specified")
	}
	if err = cmp.Or(err, systool.Operands(a.Chain)); err != nil {
		return "", err
	}
	return systool.Run(ctx, append([]string{a.program(), "--wait", "-t", a.Table, action}, words...)...)
}

func (a chainArgs) does(ctx context.Context, action, rule string) (bool, error) {
	_, err := a.run(ctx, action, rule)
	return err == nil, err
}

// holds is does for a question. iptables exits with 1 or 2 for a rule, chain or target that is not there.
func (a chainArgs) holds(ctx context.Context, action, rule string) (bool, error) {
	found, err := a.does(ctx, action, rule)
	if exit, ok := errors.AsType[*systool.ExitError](err); ok && exit.Code <= 2 {
		return false, nil
	}
	return found, err
}

type ruleArgs struct {
	chainArgs
	Rule string `arg:"rule,required"`
}

type positionArgs struct {
	chainArgs
	Position int    `arg:"position"`
	Rule     string `arg:"rule"`
}

func insert(ctx context.Context, env *execution.Env, a positionArgs) (string, error) {
	if a.Position == 0 {
		return "", function.BadArguments("Position needs to be specified or use append (-A)")
	} else if a.Position < 0 {
		out, err := a.run(ctx, "-S", "")
		if err != nil {
			return "", err
		}
		a.Position = max(strings.Count(out, "\n-A ")+a.Position+1, 1)
	}
	return a.run(ctx, "-I", strconv.Itoa(a.Position)+" "+a.Rule)
}

type buildArgs struct {
	chainArgs
	Command  string     `arg:"command"`
	Position string     `arg:"position" default:""`
	Full     bool       `arg:"full"`
	Keywords *value.Map `arg:"**kwargs"`
}

func build(a buildArgs) (string, error) {
	rule, err := buildRule(a.Keywords)
	if a.Full {
		rule = fmt.Sprintf("%s --wait -t %s -%s %s %s %s", subprocess.Which(a.program()), a.Table, a.Command, a.Chain, a.Position, rule)
	}
	return rule, err
}

type saveArgs struct {
	File string `arg:"filename"`
	familyArg
}

// contents returns the file to save to, and what it would get.
func (a saveArgs) contents(ctx context.Context, env *execution.Env) (file, text string, err error) {
	file = "/etc/sysconfig/" + a.program()
	if env.Grains().At("os_family") == "Debian" {
		file = "/etc/iptables/rules." + strings.TrimPrefix(a.Family, "ip")
	}
	text, err = systool.Run(ctx, a.program()+"-save")
	filters, _ := env.Call(ctx, "config.option", function.Positional("iptables.save_filters", []any{}))
	for _, filter := range pyval.AsList(filters) {
		text = strings.Join(slices.DeleteFunc(textedit.Lines(text), func(line string) bool {
			found, invalid := textedit.Search(line, pyval.Str(filter), 0)
			err = cmp.Or(err, invalid)
			return found
		}), "")
	}
	return cmp.Or(a.File, file), text, err
}

func save(ctx context.Context, env *execution.Env, a saveArgs) (string, error) {
	file, text, err := a.contents(ctx, env)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(`Wrote 1 lines to "%s"`, file), cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), fsops.WriteText(file, text))
}
