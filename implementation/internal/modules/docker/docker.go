// Package docker manages containers, images, networks and volumes. Its states are docker_container and the like.
package docker

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

func onEngine[A any](name, doc string, fn func(*engine, A) any) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, env *execution.Env, a A) (any, error) {
		e := connect(ctx, env)
		answer := fn(e, a)
		return answer, e.err
	})
}

func inspecting(kind string) *execution.Func {
	return onEngine("docker.inspect_"+kind, "Return Docker's description of the "+kind+".", func(e *engine, a state.Named) any {
		found := e.inspect(kind, a.Name)
		if found == nil {
			e.err = cmp.Or(e.err, fmt.Errorf("Error 404: No such %s: %s", kind, a.Name))
		}
		return found
	})
}

// acting describes a function that changes a container's state.
func acting(action, doc string) *execution.Func {
	return onEngine("docker."+action, doc, func(e *engine, a state.Named) any {
		before := e.inspect("container", a.Name)
		e.post(nil, "/containers/%s/"+action, a.Name)
		return value.NewMap("result", true, "state", value.NewMap("old", stateOf(before), "new", stateOf(e.inspect("container", a.Name))))
	})
}

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return statecall.Needing("docker",
		inspecting("container"), inspecting("image"), inspecting("network"), inspecting("volume"),
		acting("start", "Start a container."), acting("stop", "Stop a container."), acting("restart", "Restart a container."),
		onEngine("docker.exists", "Return whether a container exists.", func(e *engine, a state.Named) any { return e.inspect("container", a.Name) != nil }),
		onEngine("docker.state", "Return whether a container is running, paused or stopped.", func(e *engine, a state.Named) any {
			return stateOf(e.inspect("container", a.Name))
		}),
		onEngine("docker.list_containers", "List the names of the running containers, or of all.", func(e *engine, a struct {
			All bool `arg:"all"`
		}) any {
			return e.listed("Names", "/containers/json?all=%s", strconv.FormatBool(a.All))
		}),
		onEngine("docker.list_tags", "List the images' tags.", func(e *engine, _ function.NoArgs) any { return e.listed("RepoTags", "/images/json") }),
	)
}

func (e *engine) listed(field, path string, names ...any) (found []string) {
	for _, item := range pyval.AsList(e.send(http.MethodGet, nil, path, names...)) {
		for _, name := range pyval.AsList(at(item, field)) {
			if name != "<none>:<none>" {
				found = append(found, strings.TrimPrefix(pyval.Str(name), "/"))
			}
		}
	}
	return slices.Sorted(slices.Values(found))
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("docker_container.running", "Keep a container running as it is described, replacing it if need be.", running),
		state.New("docker_container.stopped", "Keep containers stopped.", stopped),
		state.New("docker_container.absent", "Remove a container.", containerAbsent),
		state.New("docker_container.mod_watch", "Replace, restart or signal a container because a watched state changed.", containerWatched),
		state.New("docker_image.present", "Keep an image, pulling, building or loading it.", imagePresent),
		state.New("docker_image.absent", "Remove images.", imageAbsent),
		state.New("docker_image.mod_watch", "Pull, build or load an image again because a watched state changed.", func(ctx context.Context, call *state.Call, a imageArgs) (state.Result, error) {
			if a.Force = true; a.Keywords.At("sfun") != "present" {
				return state.Failed("watch requisite is not implemented for %s", pyval.Str(a.Keywords.At("sfun"))), nil
			}
			return imagePresent(ctx, call, a)
		}),
		state.New("docker_network.present", "Keep a network as it is described, with its containers.", networkPresent),
		state.New("docker_network.absent", "Remove a network.", networkAbsent),
		state.New("docker_volume.present", "Keep a volume.", volumePresent),
		state.New("docker_volume.absent", "Remove a volume.", volumeAbsent),
	}
}
