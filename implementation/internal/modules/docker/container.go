package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type runningArgs struct {
	state.Named
	Image             string `arg:"image,required"`
	SkipTranslate     any    `arg:"skip_translate"` // arguments in the API's own form are read as they are
	IgnoreCollisions  bool   `arg:"ignore_collisions"`
	ValidateAddresses bool   `arg:"validate_ip_addrs" default:"true"` // Docker does
	Force             bool   `arg:"force"`
	WatchAction       string `arg:"watch_action" default:"force"`
	Start             bool   `arg:"start" default:"true"`
	ShutdownTimeout   *int   `arg:"shutdown_timeout"`
	ClientTimeout     any    `arg:"client_timeout"` // there is no limit but the job's
	Networks          []any  `arg:"networks"`
	state.Extra
}

// endpoints returns the settings for each of the container's networks.
func (a runningArgs) endpoints() (*value.Map, error) {
	networks := value.NewMap()
	for _, item := range a.Networks {
		entries, ok := item.(*value.Map)
		if !ok {
			entries = value.NewMap(pyval.Str(item), nil)
		}
		for name, given := range entries.All() {
			endpoint := value.NewMap()
			for _, part := range pyval.AsList(given) {
				settings, _ := part.(*value.Map)
				for key, setting := range settings.All() {
					list, err := asList(setting)
					translated, known := map[any]*value.Map{
						"aliases": value.NewMap("Aliases", list), "links": value.NewMap("Links", list), "link_local_ips": value.NewMap("IPAMConfig", value.NewMap("LinkLocalIPs", list)),
						"ipv4_address": value.NewMap("IPAMConfig", value.NewMap("IPv4Address", setting)), "ipv6_address": value.NewMap("IPAMConfig", value.NewMap("IPv6Address", setting)),
					}[key]
					if err != nil || !known {
						return nil, cmp.Or(err, function.ArgumentNotAvailable("networks: "+pyval.Str(key)))
					}
					pyval.Update(endpoint, translated, false)
				}
			}
			networks.Set(name, endpoint)
		}
	}
	return networks, nil
}

// normalized evens out what differs between two containers that were made alike.
func normalized(container *value.Map, section, key string) any {
	setting := mapAt(container, section).At(key)
	switch list, _ := setting.([]any); {
	case key == "Image":
		return container.At("Image")
	case key == "Hostname" && strings.HasPrefix(text(container, "Id"), pyval.Str(setting)), strings.HasPrefix(key, "Attach"), key == "StdinOnce", !pyval.Truthy(setting):
		return nil
	case key == "Env" || key == "Links" || key == "Binds" || key == "Ulimits":
		var texts []string
		for _, item := range list {
			texts = append(texts, strings.Replace(pyval.Str(item), ":"+text(container, "Name")+"/", ":", 1))
		}
		return value.From(slices.Sorted(slices.Values(texts)))
	}
	return setting
}

func differences(old, wanted *value.Map) *value.Map {
	changes := value.NewMap()
	for _, section := range []string{"Config", "HostConfig"} {
		for _, key := range pyval.Merge(mapAt(old, section), mapAt(wanted, section), "overwrite", false).Keys() {
			before, after := normalized(old, section, pyval.Str(key)), normalized(wanted, section, pyval.Str(key))
			if key == "MacAddress" && after == nil || pyval.Equal(before, after) {
				continue
			} else if key == "Env" { // often secrets
				before, after = withoutValues(before), withoutValues(after)
			}
			pyval.Update(changes, value.NewMap(section, value.NewMap(key, value.NewMap("old", before, "new", after))), false)
		}
	}
	return changes
}

func withoutValues(variables any) (names []string) {
	for _, pair := range pyval.AsList(variables) {
		name, _, _ := strings.Cut(pyval.Str(pair), "=")
		names = append(names, name)
	}
	return names
}

// fits reports whether a container's endpoint has the wanted settings. Docker adds aliases of its own.
func fits(endpoint any, wanted *value.Map) bool {
	for _, path := range []string{"IPAMConfig.IPv4Address", "IPAMConfig.IPv6Address"} {
		if text(endpoint, path) != text(wanted, path) {
			return false
		}
	}
	return endpoint != nil && !slices.ContainsFunc(pyval.AsList(wanted.At("Aliases")), func(alias any) bool {
		return !pyval.Contains(pyval.AsList(at(endpoint, "Aliases")), alias)
	})
}

// join gives a container exactly the wanted networks, if any are named, and returns what that changes.
func (e *engine) join(container, wanted *value.Map, test bool) *value.Map {
	changes, current, id := value.NewMap(), mapAt(container, "NetworkSettings.Networks"), container.At("Id")
	for _, name := range pyval.Merge(current, wanted, "overwrite", false).Keys() {
		endpoint, _ := wanted.At(name).(*value.Map)
		if wanted.Len() == 0 || endpoint != nil && fits(current.At(name), endpoint) {
			continue
		}
		if current.Has(name) && !test {
			e.post(value.NewMap("Container", id), "/networks/%s/disconnect", name)
		}
		if endpoint != nil && !test {
			e.post(value.NewMap("Container", id, "EndpointConfig", endpoint), "/networks/%s/connect", name)
		}
		changes.Set(name, value.NewMap("old", current.Has(name), "new", wanted.At(name)))
	}
	return changes
}

func (e *engine) stop(container *value.Map, timeout *int) {
	if stateOf(container) == "paused" {
		e.post(nil, "/containers/%s/unpause", container.At("Id"))
	}
	if timeout != nil {
		e.post(nil, "/containers/%s/stop?t=%s", container.At("Id"), strconv.Itoa(*timeout))
	} else if stateOf(container) != "stopped" {
		e.post(nil, "/containers/%s/stop", container.At("Id"))
	}
}

// discard removes a container, which may be removing itself.
func (e *engine) discard(id any) {
	failure := e.err
	e.err = nil
	if e.remove("/containers/%s?force=1", id); e.err != nil && (strings.Contains(e.err.Error(), "No such") || strings.Contains(e.err.Error(), "in progress")) {
		e.err = nil
		e.post(nil, "/containers/%s/wait?condition=removed", id)
		e.err = nil
	}
	e.err = cmp.Or(failure, e.err)
}

func running(ctx context.Context, call *state.Call, a runningArgs) (result state.Result, err error) {
	body, invalid := translate(a.Keywords)
	networks, err := a.endpoints()
	if err = cmp.Or(invalid, err); err != nil {
		return result, err
	}
	e := connect(ctx, call.Env)
	old, image := e.inspect("container", a.Name), e.inspect("image", a.Image)
	switch {
	case call.Test && old == nil:
		return state.Pending("Container '%s' would be created", a.Name), e.err
	case call.Test && image == nil:
		return state.Pending("Image '%s' would be pulled, and container '%s' replaced", a.Image, a.Name), e.err
	case image == nil:
		if e.program("pull", "--", a.Image); e.err != nil {
			return result, fmt.Errorf("Failed to pull %s: %w", a.Image, e.err)
		}
		result = result.With("image", value.NewMap("Status", "Downloaded newer image for "+a.Image))
	}
	body.Set("Image", a.Image)
	var comments []string
	if result, comments = a.provide(e, old, body, call.Test, result); e.err != nil {
		return result, e.err
	}
	container := e.inspect("container", a.Name)
	if joined := e.join(container, networks, call.Test); joined.Len() > 0 && old != nil && !result.Changes.Has("container_id") {
		earlier, _ := result.Changes.At("container").(*value.Map)
		result = result.With("container", pyval.Merge(earlier, value.NewMap("Networks", joined), "", false))
		comments = append(comments, "Networks "+map[bool]string{true: "would be", false: "were"}[call.Test]+" changed")
	}
	now := stateOf(container)
	if a.Start && now != "running" && call.Test {
		now, comments = "running", append(comments, "Container would be started")
	} else if a.Start && now != "running" {
		e.post(nil, "/containers/%s/"+map[bool]string{true: "unpause", false: "start"}[now == "paused"], container.At("Id"))
		if now = stateOf(e.inspect("container", a.Name)); old != nil && now != stateOf(old) {
			comments = append(comments, fmt.Sprintf("State changed from '%s' to '%s'", stateOf(old), pyval.Str(now)))
		}
	}
	if now != stateOf(old) {
		result = result.With("state", value.NewMap("old", stateOf(old), "new", now))
	}
	if call.Test && result.Changed() {
		result.Outcome = state.WouldChange
	}
	result.Comment = cmp.Or(strings.Join(comments, ". "), fmt.Sprintf("Container '%s' is already configured as specified", a.Name))
	return result, e.err
}

// provide creates or replaces the container. Only Docker knows an image's defaults, so the wanted one is created
// under another name, to be compared; and a bad description then costs the old one nothing.
func (a runningArgs) provide(e *engine, old, body *value.Map, test bool, result state.Result) (state.Result, []string) {
	if old == nil {
		if id := at(e.post(body, "/containers/create?name=%s", a.Name), "Id"); id != nil {
			result = result.With("container_id", value.NewMap("added", id))
		}
		return result, []string{"Created container '" + a.Name + "'"}
	}
	id := text(e.post(body, "/containers/create?name=%s", a.Name+"_saltgo_"+rand.Text()[:8]), "Id")
	if e.err != nil {
		return result, nil
	}
	changes := differences(old, e.inspect("container", id))
	if changes.Len() > 0 {
		result = result.With("container", changes)
	}
	if a.Force {
		result = result.With("forced", true)
	}
	if test || e.err != nil || changes.Len() == 0 && !a.Force {
		failure := e.err
		e.err = nil
		e.remove("/containers/%s?v=1", id)
		if e.err = cmp.Or(failure, e.err); changes.Len() > 0 || a.Force {
			return result, []string{"Container '" + a.Name + "' would be replaced"}
		}
		return result, nil
	}
	if e.stop(old, a.ShutdownTimeout); e.err != nil {
		e.discard(id)
		return result, nil
	}
	e.discard(old.At("Id"))
	e.post(nil, "/containers/%s/rename?name=%s", id, a.Name)
	verb := map[bool]string{true: "Forcibly replaced", false: "Replaced"}[a.Force]
	return result.With("container_id", value.NewMap("removed", []any{old.At("Id")}, "added", id)), []string{verb + " container '" + a.Name + "'"}
}

func containerWatched(ctx context.Context, call *state.Call, a struct {
	state.Named
	Action    string `arg:"watch_action" default:"force"`
	WatchedAs string `arg:"sfun"`
	state.Extra
}) (state.Result, error) {
	switch {
	case a.WatchedAs == "running" && a.Action == "force":
		return call.Apply(ctx, "docker_container.running", pyval.Merge(a.Keywords, value.NewMap("name", a.Name, "force", true), "overwrite", false))
	case a.WatchedAs != "running":
		return state.Failed("watch requisite is not implemented for %s", a.WatchedAs), nil
	case call.Test:
		return state.Pending("Signal %s would be sent to container", a.Action), nil
	}
	e := connect(ctx, call.Env)
	if e.post(nil, "/containers/%s/kill?signal=%s", a.Name, a.Action); e.err != nil {
		return state.Result{}, e.err
	}
	return state.Done("Sent signal %s to container", a.Action).With("signal", a.Action), nil
}

func stopped(ctx context.Context, call *state.Call, a struct {
	state.Named
	Names           function.CommaList `arg:"containers"`
	ShutdownTimeout *int               `arg:"shutdown_timeout"`
	Unpause         bool               `arg:"unpause"`
	MustExist       bool               `arg:"error_on_absent" default:"true"`
	state.Extra                        // those of docker_container.running
}) (result state.Result, err error) {
	if a.Names == nil {
		a.Names = []string{a.Name}
	}
	e := connect(ctx, call.Env)
	var due []string
	for _, name := range a.Names {
		switch now := stateOf(e.inspect("container", name)); {
		case now == nil && a.MustExist:
			return state.Failed("The following container(s) are absent: %s", name), e.err
		case now == "paused" && !a.Unpause:
			return state.Failed("Container '%s' is paused; set unpause to True to stop it", name), nil
		case now != nil && now != "stopped":
			due = append(due, name)
		}
	}
	switch {
	case due == nil && len(a.Names) == 1:
		return state.Done("Container '%s' is %snot running", a.Names[0], map[bool]string{false: "absent or "}[a.MustExist]), e.err
	case due == nil:
		return state.Done("All specified containers are not running"), e.err
	case call.Test:
		return state.Pending("The following container(s) will be stopped: %s", strings.Join(due, ", ")), nil
	}
	result = state.Done("The following container(s) were stopped: %s", strings.Join(due, ", "))
	for _, name := range due {
		container := e.inspect("container", name)
		if e.stop(container, a.ShutdownTimeout); e.err == nil {
			result = result.With(name, value.NewMap("result", true, "state", value.NewMap("old", stateOf(container), "new", "stopped")))
		}
	}
	return result, e.err
}

func containerAbsent(ctx context.Context, call *state.Call, a struct {
	state.Named
	Force bool `arg:"force"`
}) (state.Result, error) {
	e := connect(ctx, call.Env)
	container := e.inspect("container", a.Name)
	switch {
	case container == nil:
		return state.Done("Container '%s' does not exist", a.Name), e.err
	case stateOf(container) != "stopped" && !a.Force:
		return state.Failed("Container is running, set force to True to forcibly remove it"), nil
	case call.Test:
		return state.Pending("Container '%s' will be removed", a.Name), nil
	}
	if e.discard(container.At("Id")); e.err != nil {
		return state.Result{}, e.err
	}
	verb := map[bool]string{true: "Removed", false: "Forcibly removed"}[stateOf(container) == "stopped"]
	return state.Done("%s container '%s'", verb, a.Name).With("removed", []any{container.At("Id")}), nil
}
