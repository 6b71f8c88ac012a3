// Package sysctl manages the kernel's parameters.
package sysctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		execution.Plain("sysctl.get", "Return a kernel parameter.", func(a nameArg) (string, error) {
			current, err := a.get()
			if errors.Is(err, fs.ErrNotExist) {
				return "sysctl: cannot stat " + a.path() + ": No such file or directory", nil // templates compare Salt's answer
			}
			return current, err
		}),
		execution.Plain("sysctl.assign", "Set a kernel parameter until the next boot.", assign),
		execution.Plain("sysctl.persist", "Set a kernel parameter, and keep it in a file.", persist),
		execution.Plain("sysctl.show", "Return every kernel parameter, or those in a file.", show),
		execution.Fact("sysctl.default_config", "Return the file that keeps kernel parameters.", func() (string, error) { return defaultFile(), nil }),
	}
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{state.New("sysctl.present", "Keep a kernel parameter set, now and after a boot.", present)}
}

const root = "/proc/sys"

func defaultFile() string {
	if systool.UnderSystemd() {
		return "/etc/sysctl.d/99-salt.conf"
	}
	return "/etc/sysctl.conf"
}

type nameArg struct {
	Name string `arg:"name,required"`
}

// swapped turns a name into a path, or back. A slash in a name stands for a dot, as in eth0/100.
func swapped(name string) string { return strings.NewReplacer(".", "/", "/", ".").Replace(name) }

func (a nameArg) path() string {
	name := a.Name
	if at := strings.IndexAny(name, "./"); at >= 0 && name[at] == '.' {
		name = swapped(name)
	}
	return root + filepath.Clean("/"+name)
}

func (a nameArg) get() (string, error) {
	text, err := os.ReadFile(a.path())
	return strings.TrimSpace(string(text)), err
}

type settingArgs struct {
	nameArg
	Value any `arg:"value,required"`
}

func (a settingArgs) is(text string) bool {
	return slices.Equal(strings.Fields(text), strings.Fields(pyval.Str(a.Value)))
}

func assign(a settingArgs) (*value.Map, error) {
	if !fsops.IsFile(a.path()) {
		return nil, fmt.Errorf("sysctl %s does not exist", a.Name)
	}
	return value.NewMap(a.Name, pyval.Str(a.Value)), os.WriteFile(a.path(), []byte(pyval.Str(a.Value)+"\n"), 0)
}

func parse(line string) (name, setting string, ok bool) {
	name, setting, ok = strings.Cut(strings.TrimSpace(line), "=")
	return strings.TrimSpace(name), strings.TrimSpace(setting), ok && !strings.HasPrefix(name, "#") && !strings.HasPrefix(name, ";")
}

type showArgs struct {
	File any `arg:"config_file" default:"false"`
}

func show(a showArgs) (*value.Map, error) {
	settings := value.NewMap()
	if !pyval.Truthy(a.File) {
		return settings, filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			// Reading stat_refresh makes the kernel work.
			if name := swapped(strings.TrimPrefix(path, root+"/")); name != "vm.stat_refresh" {
				if setting, err := (nameArg{name}).get(); err == nil {
					settings.Set(name, setting)
				}
			}
			return nil
		})
	}
	text, err := fsops.ReadOptional(pyval.Str(a.File))
	for line := range strings.Lines(text) {
		if name, setting, ok := parse(line); ok {
			settings.Set(name, setting)
		}
	}
	return settings, err
}

type persistArgs struct {
	settingArgs
	File string `arg:"config"`
}

var editing sync.Mutex

func persist(a persistArgs) (string, error) {
	editing.Lock()
	defer editing.Unlock()
	a.File = cmp.Or(a.File, defaultFile())
	before, err := fsops.ReadOptional(a.File)
	if err = cmp.Or(err, textedit.OneWord("A parameter's name", a.Name), textedit.OneLine("A parameter", pyval.Str(a.Value))); err != nil {
		return "", err
	}
	lines, found, wanted := textedit.BareLines(before), false, a.Name+" = "+pyval.Str(a.Value)
	if !fsops.Exists(a.File) {
		lines = []string{"#", "# Kernel sysctl configuration", "#"}
	}
	stale := false
	for i, line := range lines {
		if name, setting, ok := parse(line); ok && name == a.Name {
			if found = true; !a.is(setting) {
				lines[i], stale = wanted, true
			}
		}
	}
	if !found {
		lines, stale = append(lines, wanted), true
	}
	if stale {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(a.File), 0o755), fsops.WriteText(a.File, strings.Join(lines, "\n")+"\n")); err != nil {
			return "", err
		}
	} else if current, err := a.get(); err == nil && a.is(current) {
		return "Already set", nil
	}
	_, err = assign(a.settingArgs)
	return "Updated", err
}

func present(ctx context.Context, call *state.Call, a persistArgs) (state.Result, error) {
	a.File = cmp.Or(a.File, defaultFile())
	shown := pyval.Str(a.Value)
	settled := state.Done("Sysctl value %s = %s is already set", a.Name, shown)
	if !call.Test {
		outcome, err := statecall.Ask[string](ctx, call, "sysctl.persist", function.Positional(a.Name, a.Value, a.File))
		if err != nil {
			return state.Failed("Failed to set %s to %s: %v", a.Name, shown, err), nil
		} else if outcome == "Updated" {
			return state.Done("Updated sysctl value %s = %s", a.Name, shown).With(a.Name, a.Value), nil
		}
		return settled, nil
	}
	kept, unread := statecall.Ask[*value.Map](ctx, call, "sysctl.show", function.Positional(a.File))
	current, err := statecall.Ask[string](ctx, call, "sysctl.get", function.Positional(a.Name))
	switch {
	case unread != nil || err != nil:
		return state.Pending("Sysctl option %s might be changed: %v", a.Name, cmp.Or(unread, err)), nil
	case kept.Has(a.Name) && a.is(current) && a.is(pyval.Str(kept.At(a.Name))):
		return settled, nil
	case kept.Has(a.Name):
		return state.Pending("Sysctl option %s would be changed to %s", a.Name, shown), nil
	case a.is(current):
		return state.Pending("Sysctl value is currently set on the running system but not in a config file. "+
			"Sysctl option %s set to be changed to %s in config file.", a.Name, shown), nil
	}
	return state.Pending("Sysctl option %s set to be changed to %s", a.Name, shown), nil
}
