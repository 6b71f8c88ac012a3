// Package agent is saltsim's presence on one host of a site, be that a container or a process with a temporary
// folder. It starts daemons and tools, samples them, listens to the event bus and runs virtual minions.
//
// The harness speaks to it by net/rpc over its standard input and output. When that input ends, because the harness
// let go or was killed, the agent ends all that it started and removes its folder.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/rpc"
	"os"
	"os/signal"
	"os/user"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/helper"
	"github.com/saltsim/saltsim/implementation/x/direct"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// Subcommand is the argument with which saltsim runs itself as an agent.
const Subcommand = "__agent"

// None is the argument or the result of a call that has none.
type None = bool

// Agent holds the calls that the harness can make.
type Agent struct {
	ctx     context.Context
	work    sync.WaitGroup
	root    string
	saltsim string
	started time.Time
	news    chan struct{}
	senders sync.Map // of markers, by sock_dir

	mu      sync.Mutex
	entries []record.Entry
	daemons map[string]*daemon
	shard   *shard
	undo    map[string]func() int
	links   map[string]*netfault.Link
	// hostsFile, if set, takes the place of /etc/hosts for all that is started here.
	hostsFile string
	// settings are further variables of all that is started here.
	settings []string
	streams  map[string]*stream
	server   *helper.Server
	remote   helper.Remote
	interest atomic.Pointer[Interest]
	clock    clockState
	load     loadState
	space    spaceState
	pillar   pillarState
}

// Serve answers the harness until in ends. Unless it is given a folder, it makes one and removes it.
func Serve(in io.Reader, out io.Writer, root string) (err error) {
	saltsim, err := os.Executable()
	if err != nil {
		return err
	}
	if root == "" {
		if root, err = os.MkdirTemp("", "saltsim-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	}
	// With SIGPIPE caught, writing to a dead harness fails instead of ending the agent before it has cleaned up.
	// Any broken socket raises it too, so it says nothing of the harness. If it were ignored, children would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	ctx, cut := context.WithCancel(ctx)
	defer cut()
	a := &Agent{
		ctx: ctx, root: root, saltsim: saltsim, started: time.Now(), news: make(chan struct{}, 1),
		daemons: map[string]*daemon{}, undo: map[string]func() int{}, links: map[string]*netfault.Link{},
		streams: map[string]*stream{},
	}
	server := rpc.NewServer()
	if err = server.Register(a); err == nil {
		go server.ServeConn(lifeline{in, out, cut})
		a.sampleEverySecond()
	}
	a.work.Wait()
	return err
}

// Line prepares standard input or output for Serve, so that no thread has to wait on it. Only a pipe is surely ours alone.
func Line(file *os.File) io.ReadWriter {
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeNamedPipe == 0 || syscall.SetNonblock(int(file.Fd()), true) != nil {
		return file
	}
	return direct.Over(os.NewFile(file.Fd(), file.Name()))
}

// lifeline ends the agent with its input. net/rpc would first wait for the calls under way.
type lifeline struct {
	in io.Reader
	io.Writer
	cut func()
}

func (l lifeline) Read(p []byte) (int, error) {
	n, err := l.in.Read(p)
	if err != nil {
		l.cut()
	}
	return n, err
}

func (l lifeline) Close() error {
	l.cut()
	return nil
}

// Host describes where an agent runs.
type Host struct {
	// Root is a private folder, and Saltsim the path of this program.
	Root, Saltsim string
	User          string
	OpenFiles     uint64
	// Ports were free a moment ago.
	Ports [4]int
}

// Describe tells the harness about this host, whose daemons will listen on address.
func (a *Agent) Describe(address string, host *Host) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	me, err := user.Current()
	if err != nil {
		return err
	}
	*host = Host{Root: a.root, Saltsim: a.saltsim, User: me.Username, OpenFiles: limit.Max}
	for found, tries := 0, 0; found < len(host.Ports); tries++ {
		// Below the ephemeral range, so that no connection of a fleet can take the port meanwhile.
		port := 20000 + rand.IntN(12000)
		listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port)))
		if err == nil && listener.Close() == nil && !slices.Contains(host.Ports[:], port) {
			host.Ports[found] = port
			found++
		} else if tries > 100 {
			return fmt.Errorf("found no free port: %w", err)
		}
	}
	return nil
}

// Listening reports whether a TCP port takes connections.
func (a *Agent) Listening(address string, listening *bool) error {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if *listening = err == nil; *listening {
		return conn.Close()
	}
	return nil
}

// Poll hands over what has happened since the last call. If nothing has, it waits for up to patience.
func (a *Agent) Poll(patience time.Duration, entries *[]record.Entry) error {
	select {
	case <-a.news:
	case <-time.After(patience):
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	*entries, a.entries = a.entries, nil
	return nil
}

func (a *Agent) report(entry record.Entry) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.entries = append(a.entries, entry)
	select {
	case a.news <- struct{}{}:
	default:
	}
}
