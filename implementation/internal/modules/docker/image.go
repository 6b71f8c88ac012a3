package docker

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type imageArgs struct {
	state.Named
	Tag        string     `arg:"tag"`
	Build      string     `arg:"build"`
	Load       string     `arg:"load"`
	Force      bool       `arg:"force"`
	Dockerfile string     `arg:"dockerfile"`
	BuildArgs  *value.Map `arg:"buildargs"`
	Cache      bool       `arg:"cache" default:"true"`
	state.Extra
}

func tagged(name, tag string) string {
	if strings.ContainsAny(path.Base(name), ":@") {
		return name
	}
	return name + ":" + cmp.Or(tag, "latest")
}

func imagePresent(ctx context.Context, call *state.Call, a imageArgs) (state.Result, error) {
	e, name := connect(ctx, call.Env), tagged(a.Name, a.Tag)
	before := e.inspect("image", name)
	verb := map[bool]string{true: "built", false: map[bool]string{true: "loaded", false: "pulled"}[a.Load != ""]}[a.Build != ""]
	switch err := cmp.Or(e.err, call.Refuse("sls", "insecure_registry")); {
	case err != nil || before != nil && !a.Force:
		return state.Done("Image %s already present", name), err
	case a.Build != "" && a.Load != "":
		return state.Failed("Only one of 'build' or 'load' is permitted."), nil
	case call.Test:
		return state.Pending("Image %s will be %s", name, verb), nil
	case a.Build != "":
		a.build(e, name)
	case a.Load != "":
		var local string
		local, e.err = statecall.Fetch(ctx, call.Env, a.Load, call.FileEnv)
		a.load(e, local, name)
	default:
		e.program("pull", "--", name)
	}
	after := e.inspect("image", name)
	switch {
	case after == nil:
		return state.Failed("Image '%s' could not be %s", name, verb), e.err
	case before.At("Id") == after.At("Id"):
		return state.Done("Image '%s' was %s, but there were no changes", name, verb), nil
	}
	return state.Done("Image '%s' was %s", name, verb).With("Id", after.At("Id")).With("Image", name), nil
}

func (a imageArgs) build(e *engine, name string) {
	command := subprocess.Command{Argv: []string{"docker", "--host", e.address, "build", "--quiet", "--tag", name, "--no-cache=" + strconv.FormatBool(!a.Cache)}}
	if a.Dockerfile != "" {
		if !filepath.IsAbs(a.Dockerfile) {
			a.Dockerfile = filepath.Join(a.Build, a.Dockerfile)
		}
		command.Argv = append(command.Argv, "--file", a.Dockerfile)
	}
	for key, setting := range a.BuildArgs.All() { // docker takes the value from its environment
		command.Argv, command.Env = append(command.Argv, "--build-arg", pyval.Str(key)), append(command.Env, pyval.Str(key)+"="+pyval.Str(setting))
	}
	command.Argv = append(command.Argv, "--", a.Build)
	_, e.err = systool.RunCommand(e.ctx, command)
}

// load loads an archive, and tags its image as the state names it.
func (a imageArgs) load(e *engine, archive, name string) {
	out := ""
	if e.err == nil {
		out, e.err = systool.Run(e.ctx, "docker", "--host", e.address, "load", "--quiet", "--input", archive)
	}
	if words := strings.Fields(out); len(words) > 0 && !slices.Contains(words, name) {
		e.program("tag", "--", words[len(words)-1], name)
	}
}

func imageAbsent(ctx context.Context, call *state.Call, a struct {
	state.Named
	Names function.CommaList `arg:"images"`
	Force bool               `arg:"force"`
}) (result state.Result, err error) {
	if a.Names == nil {
		a.Names = []string{a.Name}
	}
	e := connect(ctx, call.Env)
	var due []string
	for _, name := range a.Names {
		if e.inspect("image", tagged(name, "")) != nil {
			due = append(due, tagged(name, ""))
		}
	}
	switch {
	case due == nil:
		return state.Done("Image %s is not present", strings.Join(a.Names, ", ")), e.err
	case call.Test:
		return state.Pending("Image %s will be removed", strings.Join(due, ", ")), nil
	}
	result = state.Done("Image %s was removed", strings.Join(due, ", "))
	for _, name := range due {
		for _, step := range pyval.AsList(e.remove("/images/%s?force=%s", name, strconv.FormatBool(a.Force))) {
			for field, key := range map[string]string{"Untagged": "Tags", "Deleted": "Layers"} {
				if gone := text(step, field); gone != "" {
					result = result.With(key, append(pyval.AsList(result.Changes.At(key)), gone))
				}
			}
		}
	}
	return result, e.err
}
