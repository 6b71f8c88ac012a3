package defects

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func beaconScheduleHang() Defect {
	return Defect{
		Name:     "beacon-schedule-hang",
		Summary:  "a scheduled job inherits a beacon's file channel without the thread that serves it, and spins",
		Analogue: true,
		Parts: func() saltgo.Parts {
			return saltgo.Parts{Minion: minion.Parts{FileChannel: newChannelCache().channelFor}}
		},
	}
}

// inheritedMailbox tells a job's process that its first extra descriptor is the cached channel's.
const (
	inheritedMailbox   = "SALTSIM_INHERITED_MAILBOX"
	inheritedMailboxFD = 3
)

// channelCache imitates Salt issue 37059. A beacon runs in the minion's main process and leaves its
// ZeroMQ file channel in a cache; a scheduled job is forked later and finds the channel there. Go
// cannot fork, so the job's process is started afresh with what a fork would have kept, the
// descriptor, and without what it would have lost, the goroutine.
type channelCache struct {
	mu     sync.Mutex
	cached *mailbox
}

func newChannelCache() *channelCache {
	if os.Getenv(inheritedMailbox) == "" {
		return &channelCache{}
	}
	return &channelCache{cached: newMailbox(inheritedMailboxFD)}
}

type serverFunc func(ctx context.Context, cmd string, load *value.Map) (any, error)

func (f serverFunc) Request(ctx context.Context, cmd string, load *value.Map) (any, error) {
	return f(ctx, cmd, load)
}

func (c *channelCache) channelFor(work minion.Work, server fileclient.Server) fileclient.Server {
	if work.Config.Transport != "zeromq" {
		return server // a TCP channel has no thread behind it to lose
	}
	return serverFunc(func(ctx context.Context, cmd string, load *value.Map) (any, error) {
		box, err := c.lookUp(work.Origin == minion.FromBeacon)
		switch {
		case err != nil:
			return nil, err
		case box == nil || work.Origin == minion.FromMaster || work.Origin == minion.FromMinion:
			// As in Salt, these build their modules anew, and so a channel of their own.
			return server.Request(ctx, cmd, load)
		case work.Origin == minion.FromSchedule:
			if err := forkJob(ctx, work, box); err != nil {
				return nil, err
			}
			return server.Request(ctx, cmd, load)
		}
		return box.ask(ctx, func() (any, error) { return server.Request(ctx, cmd, load) })
	})
}

func (c *channelCache) lookUp(fill bool) (*mailbox, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cached == nil && fill {
		wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK|unix.EFD_SEMAPHORE)
		if err != nil {
			return nil, err
		}
		c.cached = newMailbox(wake)
		go c.cached.serve()
	}
	return c.cached, nil
}

// forkJob runs a job in a child process. Like Salt's minion, it does not end the child when it stops.
func forkJob(ctx context.Context, work minion.Work, box *mailbox) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	argv := []string{"salt-call", "-c", filepath.Dir(work.Config.ConfFile), "--local", work.Function}
	for _, arg := range work.Args.Wire() {
		word, err := pyval.JSON(arg, pyval.JSONOptions{})
		if err != nil {
			return err
		}
		argv = append(argv, word)
	}
	pid, err := syscall.ForkExec(self, argv, &syscall.ProcAttr{
		Env:   append(os.Environ(), inheritedMailbox+"=1"),
		Files: []uintptr{0, 2, 2, inheritedMailboxFD: uintptr(box.wake)},
	})
	if err != nil {
		return err
	}
	exited := make(chan syscall.WaitStatus, 1)
	go func() {
		var status syscall.WaitStatus
		_, _ = syscall.Wait4(pid, &status, 0, nil)
		exited <- status
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case status := <-exited:
		if status != 0 {
			return fmt.Errorf("the job's process ended with wait status %d", status)
		}
		return nil
	}
}

// A mailbox joins a channel's users to its I/O goroutine, as libzmq's does: letters pass through
// memory, and a wake-up descriptor counts those that have not been taken out yet.
type mailbox struct {
	wake     int
	requests chan letter
}

type letter struct {
	perform func() (any, error)
	reply   chan answer
}

type answer struct {
	value any
	err   error
}

func newMailbox(wake int) *mailbox { return &mailbox{wake: wake, requests: make(chan letter, 64)} }

func (m *mailbox) signal() { _, _ = unix.Write(m.wake, binary.NativeEndian.AppendUint64(nil, 1)) }
func (m *mailbox) drain()  { _, _ = unix.Read(m.wake, make([]byte, 8)) }

func (m *mailbox) serve() {
	for request := range m.requests {
		m.drain()
		result, err := request.perform()
		m.signal()
		request.reply <- answer{result, err}
	}
}

// ask posts a request and waits for the reply. The wait sleeps in poll as long as the goroutine takes
// letters out. Without the goroutine the descriptor stays readable, and the same loop spins.
func (m *mailbox) ask(ctx context.Context, perform func() (any, error)) (any, error) {
	const pollMillis = 100
	request := letter{perform: perform, reply: make(chan answer, 1)}
	m.signal()
	m.requests <- request
	for {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(m.wake), Events: unix.POLLIN}}, pollMillis)
		select {
		case got := <-request.reply:
			m.drain()
			return got.value, got.err
		case <-ctx.Done():
			go func() {
				<-request.reply
				m.drain()
			}()
			return nil, context.Cause(ctx)
		default:
		}
	}
}
