// Package kmod loads and removes the kernel's modules.
package kmod

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("kmod.mod_list", "List the loaded modules, or those that load at boot.", func(ctx context.Context, env *execution.Env, a struct {
			AtBoot bool `arg:"only_persist"`
		}) ([]string, error) {
			if a.AtBoot {
				return persisted(env)
			}
			return loaded(ctx)
		}),
		function.New("kmod.is_loaded", "Return whether a module is loaded.", func(ctx context.Context, env *execution.Env, a moduleArg) (bool, error) {
			names, err := loaded(ctx)
			return slices.Contains(names, canonical(a.Module)), err
		}),
		execution.Fact("kmod.available", "List the modules that this kernel has.", available),
		function.New("kmod.load", "Load a module, and list what was loaded.", func(ctx context.Context, env *execution.Env, a changeArgs) ([]string, error) {
			return a.apply(ctx, env, true)
		}),
		function.New("kmod.remove", "Remove a module, and list what was removed.", func(ctx context.Context, env *execution.Env, a changeArgs) ([]string, error) {
			return a.apply(ctx, env, false)
		}),
	}
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("kmod.present", "Keep kernel modules loaded.", func(ctx context.Context, call *state.Call, a stateArgs) (state.Result, error) {
			return a.ensure(ctx, call, true)
		}),
		state.New("kmod.absent", "Remove kernel modules.", func(ctx context.Context, call *state.Call, a stateArgs) (state.Result, error) {
			return a.ensure(ctx, call, false)
		}),
	}
}

type moduleArg struct {
	Module string `arg:"mod,required"`
}

// canonical is a module's name as the kernel lists it, without parameters.
func canonical(module string) string {
	name, _, _ := strings.Cut(strings.TrimSpace(module), " ")
	return strings.ReplaceAll(name, "-", "_")
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func loaded(ctx context.Context) (names []string, err error) {
	out, err := systool.Run(ctx, "lsmod")
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[0] != "Module" {
			names = append(names, fields[0])
		}
	}
	return sorted(names), err
}

func moduleFolder() string {
	return "/lib/modules/" + hostinfo.Text("/proc/sys/kernel/osrelease") + "/"
}

func nameOfFile(file string) string {
	name, _, _ := strings.Cut(filepath.Base(file), ".ko")
	return canonical(name)
}

func builtIn() (names []string) {
	for file := range strings.FieldsSeq(hostinfo.Text(moduleFolder() + "modules.builtin")) {
		names = append(names, nameOfFile(file))
	}
	return names
}

func available() ([]string, error) {
	names := builtIn()
	err := filepath.WalkDir(moduleFolder(), func(file string, _ fs.DirEntry, _ error) error {
		if strings.Contains(filepath.Base(file), ".ko") {
			names = append(names, nameOfFile(file))
		}
		return nil
	})
	return sorted(names), err
}

func bootFile(env *execution.Env) string {
	if env.Grains().Has("systemd") {
		return "/etc/modules-load.d/salt_managed.conf"
	}
	return "/etc/modules"
}

func persisted(env *execution.Env) (names []string, err error) {
	text, err := fsops.ReadOptional(bootFile(env))
	for line := range strings.Lines(text) {
		if name := canonical(line); name != "" && name[0] != '#' {
			names = append(names, name)
		}
	}
	return sorted(names), err
}

type changeArgs struct {
	moduleArg
	Persist bool `arg:"persist"`
	Comment bool `arg:"comment" default:"true"`
}

func (a changeArgs) apply(ctx context.Context, env *execution.Env, load bool) (changed []string, err error) {
	words := strings.Fields(a.Module)
	before, err := loaded(ctx)
	if err = cmp.Or(err, systool.Operands(words...), textedit.OneLine("A module's name", a.Module)); err != nil {
		return nil, err
	}
	if load {
		_, err = systool.Run(ctx, append([]string{"modprobe"}, words...)...)
	} else if slices.Contains(before, canonical(a.Module)) {
		_, err = systool.Run(ctx, "rmmod", canonical(a.Module))
	}
	after, unlisted := loaded(ctx)
	if err = cmp.Or(err, unlisted); err != nil {
		return nil, err
	}
	changed = slices.DeleteFunc(slices.Concat(before, after), func(name string) bool { return slices.Contains(before, name) && slices.Contains(after, name) })
	if atBoot, err := persisted(env); err != nil || !a.Persist || slices.Contains(atBoot, canonical(a.Module)) == load {
		return sorted(changed), err
	}
	return sorted(append(changed, canonical(a.Module))), a.persist(bootFile(env), load)
}

func (a changeArgs) persist(file string, load bool) error {
	text, err := fsops.ReadOptional(file)
	lines := textedit.BareLines(text)
	isOurs := func(line string) bool { return canonical(line) == canonical(a.Module) }
	switch off := slices.IndexFunc(lines, func(line string) bool { return strings.TrimLeft(line, "# \t") == a.Module }); {
	case err != nil:
		return err
	case load && off >= 0:
		lines[off] = a.Module
	case load:
		lines = append(lines, a.Module)
	case !a.Comment:
		lines = slices.DeleteFunc(lines, isOurs)
	}
	for i, line := range lines {
		if !load && isOurs(line) {
			lines[i] = "#" + line
		}
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), fsops.WriteText(file, textedit.Terminate(strings.Join(lines, "\n"), "\n")))
}

type stateArgs struct {
	state.Named
	Persist bool     `arg:"persist"`
	Comment bool     `arg:"comment" default:"true"`
	Modules []string `arg:"mods"`
}

// sentence words a format that has "module %s" and perhaps " is " for any number of modules.
func sentence(format string, modules []string) []string {
	if len(modules) == 0 {
		return nil
	} else if len(modules) > 1 {
		format = strings.NewReplacer("module ", "modules ", " is ", " are ").Replace(format)
	}
	return []string{fmt.Sprintf(format, strings.Join(modules, ", "))}
}

func (a stateArgs) ensure(ctx context.Context, call *state.Call, load bool) (result state.Result, err error) {
	now, err := statecall.Ask[[]string](ctx, call, "kmod.mod_list", function.Args{})
	atBoot, unread := statecall.Ask[[]string](ctx, call, "kmod.mod_list", function.Positional(true))
	if err = cmp.Or(err, unread); err != nil {
		return result, err
	}
	already, verb, done, changer := "Kernel module %s is already removed", "remove", "removed", "kmod.remove"
	if load { // one that is built in is as loaded as it can be
		already, verb, done, changer, now = "Kernel module %s is already present", "load", "loaded", "kmod.load", append(now, builtIn()...)
	}
	if a.Modules == nil {
		a.Modules = []string{a.Name}
	}
	var settled, due, changed, failures []string
	for _, module := range a.Modules {
		if name := canonical(module); slices.Contains(now, name) == load && (!a.Persist || slices.Contains(atBoot, name) == load) {
			settled = append(settled, module)
		} else {
			due = append(due, module)
		}
	}
	if !load && len(due) > 0 {
		settled = nil
	}
	if call.Test && len(due) > 0 {
		return state.Pending("%s", strings.Join(append(sentence(already, settled), sentence("Kernel module %s is set to be "+done, due)...), "\n")), nil
	}
	for _, module := range due {
		names, err := statecall.Ask[[]string](ctx, call, changer, function.KeywordsOf(changeArgs{moduleArg{module}, a.Persist, a.Comment}))
		if err != nil {
			failures = append(failures, fmt.Sprintf("Failed to %s kernel module %s: %v", verb, module, err))
			continue
		}
		for _, name := range names {
			result = result.With(name, done)
		}
		changed = append(changed, module)
	}
	result.Outcome = state.OutcomeOf(failures == nil)
	result.Comment = strings.Join(slices.Concat(sentence(already, settled), sentence(strings.ToUpper(done[:1])+done[1:]+" kernel module %s", changed), failures), "\n")
	return result, nil
}
