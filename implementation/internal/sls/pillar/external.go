package pillar

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/value"
)

// Source is an ext_pillar source. It returns data to merge over the pillar so far, and gives up that data.
// An error is listed in the pillar; data returned along with it is still merged.
type Source func(ctx context.Context, call SourceCall) (*value.Map, error)

// SourceCall is what a Source is asked. It must not change any of it.
type SourceCall struct {
	Request
	// Config is the value under the source's name in ext_pillar.
	Config any
	// Pillar is what has been compiled so far.
	Pillar *value.Map
}

// external runs the sources in ext_pillar, in order.
func (j *job) external(ctx context.Context, pillar *value.Map) *value.Map {
	entries := j.cfg.ExtPillar
	if j.onDemandAllowed() {
		entries = append(slices.Clip(entries), j.OnDemand)
	}
	if len(entries) > 0 {
		pillar = j.merge(pillar, j.override())
	}
	for _, entry := range entries {
		sources, ok := entry.(*value.Map)
		if !ok {
			j.failf(`The "ext_pillar" option is malformed`)
			continue
		}
		for name, config := range sources.All() {
			if slices.Contains(j.cfg.ExcludeExtPillar, pyval.Str(name)) {
				continue
			}
			data, err := j.source(pyval.Str(name))(ctx, SourceCall{Request: j.Request, Config: config, Pillar: pillar})
			if err != nil {
				j.failf("Failed to load ext_pillar %s: %v", pyval.Str(name), err)
			}
			if data != nil {
				pillar = j.merge(pillar, pyval.MarkPlain(data))
			}
		}
	}
	return pillar
}

func (j *job) onDemandAllowed() bool {
	if j.OnDemand == nil || j.OnDemand.Len() == 0 {
		return false
	}
	for name := range j.OnDemand.All() {
		if !slices.Contains(j.cfg.OnDemandExtPillar, pyval.Str(name)) {
			j.failf("on_demand_ext_pillar does not allow the source %.100s", pyval.Str(name))
			return false
		}
	}
	return true
}

func (j *job) source(name string) Source {
	if j.settings.Source != nil {
		if source := j.settings.Source(name); source != nil {
			return source
		}
	}
	switch name {
	case "gpg":
		return j.gpgSource
	case "cmd_yaml":
		return commandSource(func(out []byte) (any, error) { return yamldoc.Load(out, "the command's output") })
	case "stack":
		return j.stackSource
	case "file_tree":
		return j.fileTreeSource
	case "cmd_json":
		return commandSource(value.ParseJSON)
	}
	if j.settings.Source == nil && j.settings.Host != nil {
		return j.hostSource(name)
	}
	// Salt only logs this, but a pillar that silently lacks a part makes a highstate destructive.
	return func(context.Context, SourceCall) (*value.Map, error) { return nil, errors.New("it is not available") }
}

// hostSource runs one of a masterless minion's own _pillar modules.
func (j *job) hostSource(name string) Source {
	return func(ctx context.Context, call SourceCall) (*value.Map, error) {
		env := (&minionView{job: j}).Job()
		if env == nil {
			return nil, errors.New("it is not available")
		}
		result, err := env.Extensions("pillar").Call(ctx, env, name+".ext_pillar", call.arguments().After(call.MinionID, call.Pillar))
		if missing, ok := errors.AsType[*function.NotAvailableError](err); ok {
			return nil, errors.New(cmp.Or(missing.Reason, "it is not available"))
		}
		data, isMap := result.(*value.Map)
		if err == nil && !isMap && pyval.Truthy(result) {
			err = fmt.Errorf("it returned a %s, not a mapping", pyval.TypeName(result))
		}
		return data, err
	}
}

// arguments reads a source's configuration as Salt does: a mapping is keywords, and anything else goes by position.
func (c SourceCall) arguments() function.Args {
	switch config := c.Config.(type) {
	case *value.Map:
		return function.Args{Keywords: config.Clone()}
	case []any:
		return function.Args{Positional: config}
	}
	return function.Positional(c.Config)
}

// commandSource runs the configured command without a shell. The minion's id replaces %s after the command is split
// into words, so that no id can add arguments.
func commandSource(parse func([]byte) (any, error)) Source {
	return func(ctx context.Context, call SourceCall) (*value.Map, error) {
		command := call.Config
		if options, ok := command.(*value.Map); ok {
			command = options.At("command")
		} else if list, ok := command.([]any); ok && len(list) == 1 {
			command = list[0]
		}
		line, _ := command.(string)
		words, err := subprocess.SplitWords(line)
		if err != nil || len(words) == 0 {
			return nil, errors.New("its value must be a command line")
		}
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], "%s", call.MinionID)
		}
		out, err := output(ctx, words)
		if err != nil || len(bytes.TrimSpace(out)) == 0 {
			return nil, err
		}
		parsed, err := parse(out)
		data, ok := parsed.(*value.Map)
		if err == nil && !ok && parsed != nil {
			err = fmt.Errorf("the command printed a %s, not a mapping", pyval.TypeName(parsed))
		}
		return data, err
	}
}

func output(ctx context.Context, words []string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		slog.Error("An ext_pillar command failed", "command", words[0], "stderr", string(failed.Stderr))
	}
	return out, err
}
