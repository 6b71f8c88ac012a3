package mastertrees

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	topsKind pyhost.Kind = "tops"
	// extNodes is the built-in source: a classifier in the manner of Puppet's.
	extNodes = "ext_nodes"
	// topsTimeout ends a source that hangs, before the minion gives up.
	topsTimeout = 50 * time.Second
)

// CheckTops reports the sources in master_tops that do not exist.
func (t *Trees) CheckTops(ctx context.Context) error {
	var problems []error
	for key, settings := range t.cfg.MasterTops.All() {
		name := pyval.Str(key)
		library := t.Extensions(topsKind).load(ctx)
		switch command, _ := settings.(string); {
		case library.Has(name + ".top"):
		case name == extNodes:
			if words, err := subprocess.SplitWords(command); err != nil || len(words) == 0 {
				problems = append(problems, errors.New("option master_tops: ext_nodes must be a command line"))
			}
		case library.Failures[name] == "" && t.Extensions(topsKind).Exists(ctx, name):
			slog.Warn("A source in master_tops gives nothing until it is synced with saltutil.sync_tops", "source", name)
		default:
			problems = append(problems, errors.New(strings.TrimSpace(fmt.Sprintf(
				"option master_tops: the source %s is not available, and ignoring it is not safe\n%s", name, library.Failures[name]))))
		}
	}
	return errors.Join(problems...)
}

// Tops returns the SLS names, by environment, that the sources in master_tops give a minion. opts are the minion's
// own. As in Salt, a source that fails is logged and gives none.
func (t *Trees) Tops(ctx context.Context, id string, opts *value.Map) *value.Map {
	ctx, cancel := context.WithTimeout(ctx, topsTimeout)
	defer cancel()
	// Sources trust these two, so they must be the id that was proved.
	opts = opts.Clone()
	grains, _ := opts.At("grains").(*value.Map)
	grains = grains.Clone()
	grains.Set("id", id)
	opts.Set("id", id)
	opts.Set("grains", grains)

	merged := value.NewMap()
	for key, settings := range t.cfg.MasterTops.All() {
		name, python := pyval.Str(key), t.Extensions(topsKind)
		var result any
		var err error
		if name == extNodes && !python.Has(ctx, name+".top") {
			result, err = classify(ctx, pyval.Str(settings), id)
		} else {
			result, err = python.Call(ctx, name+".top", function.Args{}.With("opts", opts).With("grains", grains))
		}
		top, isMap := result.(*value.Map)
		if err == nil && !isMap && pyval.Truthy(result) {
			err = fmt.Errorf("it returned a %s, not a mapping", pyval.TypeName(result))
		}
		if err != nil {
			slog.Error("A source in master_tops failed", "source", name, "minion", id, "error", err)
		} else if isMap {
			pyval.Update(merged, top, true)
		}
	}
	return merged
}

// classify runs the command without a shell, with the minion's id as one more argument.
func classify(ctx context.Context, command, id string) (any, error) {
	words, err := subprocess.SplitWords(command)
	if err != nil || len(words) == 0 {
		return nil, errors.New("its value must be a command line")
	} else if strings.HasPrefix(id, "-") {
		return nil, errors.New("the command would take this id for an option")
	}
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], id)...)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	printed, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%w: %s", err, bytes.TrimSpace(failed.Stderr))
	} else if err != nil {
		return nil, err
	}
	document, err := yamldoc.Load(printed, "the command's output")
	node, isMap := document.(*value.Map)
	if !isMap {
		return document, err
	}
	classes := node.At("classes")
	if byName, ok := classes.(*value.Map); ok {
		classes = byName.Keys()
	}
	if names, _ := classes.([]any); len(names) == 0 {
		return nil, nil
	} else if !node.Has("environment") {
		return value.NewMap("base", names), nil
	}
	return value.NewMap(pyval.Str(node.At("environment")), classes), nil
}
