package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/value"
)

// An engine is Docker's API, over its socket. After a failure it sends nothing more, and err holds Docker's message.
type engine struct {
	ctx     context.Context
	address string
	err     error
}

// errNotFound is Docker's 404.
var errNotFound = errors.New("not found")

func connect(ctx context.Context, env *execution.Env) *engine {
	return &engine{ctx: ctx, address: cmp.Or(statecall.Option(ctx, env, "docker.url"), subprocess.Getenv(subprocess.Environ(ctx), "DOCKER_HOST"), "unix:///var/run/docker.sock")}
}

func (e *engine) exchange(method, path string, body any) (any, error) {
	socket, ok := strings.CutPrefix(e.address, "unix://")
	if !ok {
		return nil, fmt.Errorf("Docker is available only through a unix:// socket, not %s", e.address)
	}
	payload, err := pyval.JSON(body, pyval.JSONOptions{})
	if err != nil {
		return nil, err
	} else if body == nil {
		payload = ""
	}
	request, err := http.NewRequestWithContext(e.ctx, method, "http://docker"+path, strings.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", "/"+strings.TrimLeft(socket, "/"))
	}}).RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("Docker cannot be reached: %w", err)
	}
	defer response.Body.Close()
	raw, err := io.ReadAll(response.Body)
	answer, _ := value.ParseJSON(raw) // many answers are empty
	if response.StatusCode == http.StatusNotFound && method == http.MethodGet {
		return nil, errNotFound
	} else if response.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("Docker: %s", cmp.Or(text(answer, "message"), string(raw)))
	}
	return answer, err
}

// send makes a request. Each name fills a %s of the path.
func (e *engine) send(method string, body any, path string, names ...any) (answer any) {
	for i, name := range names {
		names[i] = strings.ReplaceAll(url.QueryEscape(pyval.Str(name)), "+", "%20")
	}
	if e.err == nil {
		if answer, e.err = e.exchange(method, fmt.Sprintf(path, names...), body); errors.Is(e.err, errNotFound) {
			e.err = nil
		}
	}
	return answer
}

func (e *engine) post(body any, path string, names ...any) any {
	return e.send(http.MethodPost, body, path, names...)
}

func (e *engine) remove(path string, names ...any) any {
	return e.send(http.MethodDelete, nil, path, names...)
}

// inspect describes a container, image, network or volume, or returns nil.
func (e *engine) inspect(kind, name string) *value.Map {
	path := "/" + kind + "s/%s"
	if kind == "container" || kind == "image" {
		path += "/json"
	}
	found, _ := e.send(http.MethodGet, nil, path, name).(*value.Map)
	// Docker also takes a name for the start of an id, and "db" or "cafe" must not find a stranger.
	if own := strings.TrimPrefix(text(found, "Name"), "/"); kind != "image" && own != name && len(name) < shortID {
		return nil
	}
	return found
}

const shortID = 12

// program runs the docker command, for what needs a registry's credentials or a build's files.
func (e *engine) program(args ...string) {
	if e.err == nil {
		_, e.err = systool.Run(e.ctx, append([]string{"docker", "--host", e.address}, args...)...)
	}
}

func at(v any, path string) any {
	found, _ := pyval.Traverse(v, path, ".")
	return found
}

func text(v any, path string) string {
	found, _ := at(v, path).(string)
	return found
}

func mapAt(v any, path string) *value.Map {
	found, _ := at(v, path).(*value.Map)
	return found
}

// stateOf is running, paused or stopped, or nil for no container.
func stateOf(container *value.Map) any {
	switch {
	case container == nil:
		return nil
	case at(container, "State.Paused") == true:
		return "paused"
	case at(container, "State.Running") == true:
		return "running"
	}
	return "stopped"
}
