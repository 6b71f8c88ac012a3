package runtime

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	containerslog "github.com/testcontainers/testcontainers-go/log"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/confine"
)

const (
	connectTimeout = 10 * time.Second
	removeTimeout  = time.Minute
)

// Docker runs each host as a container on a network that reaches nothing else.
type Docker struct {
	provider *testcontainers.DockerProvider
	client   client.APIClient
	saltsim  string

	mu sync.Mutex // guards bases and digest, and keeps two sites from building one image
	// bases are the users' images, by the reference given.
	bases  map[string]*Base
	digest []byte
	// removed counts containers.
	removed atomic.Int64
}

// ConnectDocker finds the engine. saltsim is the path of that program, from which the image is built.
func ConnectDocker(ctx context.Context, saltsim string) (d *Docker, err error) {
	// testcontainers panics when it finds no engine.
	defer func() {
		if cause := recover(); cause != nil {
			d, err = nil, fmt.Errorf("%v", cause)
		}
	}()
	// Its reaper would have to be pulled. Containers end with their input instead, and Sweep removes the rest.
	if err := os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"); err != nil {
		return nil, err
	}
	silent := stdlog.New(io.Discard, "", 0)
	containerslog.SetDefault(silent)
	provider, err := testcontainers.NewDockerProvider(testcontainers.WithLogger(silent))
	if err != nil {
		return nil, err
	}
	d = &Docker{provider: provider, client: provider.Client(), saltsim: saltsim, bases: map[string]*Base{}}
	if asked := os.Getenv("DOCKER_HOST"); asked != "" && asked != d.client.DaemonHost() {
		return nil, fmt.Errorf("DOCKER_HOST %s does not answer", asked) // testcontainers fell back to another engine.
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if _, err := d.client.Ping(ctx, client.PingOptions{}); err != nil {
		return nil, err
	}
	return d, nil
}

// Name implements Runtime.
func (*Docker) Name() string { return "docker" }

// NewNetwork implements Runtime.
func (d *Docker) NewNetwork(ctx context.Context) (Network, error) {
	name := "saltsim-" + strings.ToLower(rand.Text()[:8])
	options := client.NetworkCreateOptions{
		Driver: "bridge", Internal: true, Labels: ownerLabels(),
		// An address on the bridge would change what minions on this machine report, in the middle of their runs.
		Options: map[string]string{"com.docker.network.bridge.inhibit_ipv4": "true"},
	}
	if err := d.createNetwork(context.WithoutCancel(ctx), name, options); err != nil {
		return nil, fmt.Errorf("cannot create a network: %w", err)
	}
	return &bridge{Docker: d, name: name, endpoints: endpoints{below: map[string][]string{}}}, nil
}

type bridge struct {
	*Docker
	name      string
	endpoints endpoints
	disks     atomic.Int64
}

func (b *bridge) Launch(ctx context.Context, spec HostSpec) (*Host, error) {
	// A request given up halfway would leave a container that nobody knows of.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*removeTimeout)
	defer cancel()
	base, err := b.Base(ctx, spec.Image)
	if err != nil {
		return nil, err
	}
	image, err := b.ensureImage(ctx, base)
	if err != nil {
		return nil, fmt.Errorf("cannot build the image: %w", err)
	}
	borrowed, err := borrow(ctx, spec, base, b.saltsim)
	if err != nil {
		return nil, err
	}
	borrowed.mounts = append(borrowed.mounts, b.endpoints.covers(borrowed.mounts)...)
	if spec.Disk {
		borrowed.mounts = append(borrowed.mounts, b.newDisk()...)
	}
	created, err := b.provider.CreateContainer(ctx, testcontainers.ContainerRequest{
		Image: image, Entrypoint: []string{"/saltsim"}, Cmd: confine.ContainerCommand(agent.Subcommand), Networks: []string{b.name},
		Labels: ownerLabels(spec.Name), Env: map[string]string{"PATH": borrowed.path, "LANG": locale},
		ConfigModifier: func(c *container.Config) {
			c.OpenStdin, c.StdinOnce, c.AttachStdin, c.AttachStdout, c.AttachStderr = true, true, true, true, true
		},
		HostConfigModifier: func(c *container.HostConfig) {
			c.AutoRemove, c.Mounts, c.LogConfig.Type = true, borrowed.mounts, "none"
			c.Tmpfs = map[string]string{"/tmp": "exec,mode=1777"}
			// The first command needs this capability, and gives it up.
			if c.CapAdd = []string{"NET_ADMIN"}; spec.Accounts {
				c.CapAdd = append(c.CapAdd, "SYS_PTRACE")
			}
			c.ReadonlyPaths = sharedProcPaths()
		},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot create the container of %s: %w", spec.Name, err)
	}
	host, err := b.attachAndStart(ctx, created)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the container of %s: %w", spec.Name, err), b.removeContainer(created.GetContainerID()))
	}
	return host, nil
}

// sharedProcPaths lists all of /proc that is not about a process. The engine protects only the first five, and root
// could change the modes of the rest for the whole machine.
func sharedProcPaths() []string {
	paths := []string{"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		path := "/proc/" + entry.Name()
		if strings.Trim(entry.Name(), "0123456789") != "" && entry.Type()&os.ModeSymlink == 0 && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// attachAndStart attaches first, so that from its first moment the container ends when this process does.
func (b *bridge) attachAndStart(ctx context.Context, created testcontainers.Container) (*Host, error) {
	id := created.GetContainerID()
	attached, err := b.client.ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return nil, err
	}
	out, demultiplexed := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(demultiplexed, os.Stderr, attached.Reader)
		demultiplexed.CloseWithError(err)
	}()
	host := &Host{Client: agent.NewClient(pipe{out, attached.Conn}), gone: func() error { return b.removeContainer(id) }}
	host.Saltsim, host.OwnFiles = []string{"docker", "exec", id[:12], "/saltsim"}, true
	if err = created.Start(ctx); err == nil {
		host.Address, err = created.ContainerIP(ctx)
	}
	if err != nil {
		attached.Close()
		return nil, err
	}
	return host, nil
}

func (b *bridge) Remove() error {
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	_, err := b.client.NetworkRemove(ctx, b.name, client.NetworkRemoveOptions{})
	for n := range b.disks.Load() {
		err = errors.Join(err, b.removeVolume(ctx, b.diskName(n+1)))
	}
	return err
}

// removeContainer waits for as long as the engine keeps removing others, which takes minutes on a large site.
func (d *Docker) removeContainer(id string) error {
	for {
		before := d.removed.Load()
		err := d.tryToRemove(id)
		if err == nil {
			d.removed.Add(1)
		}
		if !errors.Is(err, context.DeadlineExceeded) || d.removed.Load() == before {
			return err
		}
	}
}

// tryToRemove also copes with a container that the engine is removing already.
func (d *Docker) tryToRemove(id string) error {
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	for {
		_, err := d.client.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		if errdefs.IsNotFound(err) {
			return nil
		} else if !errdefs.IsConflict(err) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
