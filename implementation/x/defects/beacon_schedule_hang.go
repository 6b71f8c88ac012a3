package defects

import (
	"context"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/execution/schedule"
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
			cache := newChannelCache()
			return saltgo.Parts{Minion: minion.Parts{Files: cache.channelFor, RunScheduled: cache.forkJob}}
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
type channelCache struct{ cached atomic.Pointer[mailbox] }

func newChannelCache() *channelCache {
	cache := &channelCache{}
	if os.Getenv(inheritedMailbox) != "" {
		cache.cached.Store(newMailbox(inheritedMailboxFD))
	}
	return cache
}

type serverFunc func(ctx context.Context, cmd string, load *value.Map) (any, error)

func (f serverFunc) Request(ctx context.Context, cmd string, load *value.Map) (any, error) {
	return f(ctx, cmd, load)
}

// channelFor uses the cached channel if there is one. A job that finds none opens its own, which ends with the job.
// Only the main process, whose work has no job id, leaves one behind.
func (c *channelCache) channelFor(job *execution.Job, server fileclient.Server) fileclient.Server {
	return serverFunc(func(ctx context.Context, cmd string, load *value.Map) (any, error) {
		request := func() (any, error) { return server.Request(ctx, cmd, load) }
		if job.JID == "" {
			if err := c.fill(); err != nil {
				return nil, err
			}
		}
		if box := c.cached.Load(); box != nil {
			return box.ask(ctx, request)
		}
		return request()
	})
}

func (c *channelCache) fill() error {
	if c.cached.Load() != nil {
		return nil
	}
	wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK|unix.EFD_SEMAPHORE)
	if err != nil {
		return err
	}
	box := newMailbox(wake)
	if !c.cached.CompareAndSwap(nil, box) {
		return box.file.Close()
	}
	go box.serve()
	return nil
}

// forkJob runs a scheduled job in a child process. Like Salt's minion, it does not end the child when it stops.
func (c *channelCache) forkJob(ctx context.Context, cfg *config.Minion, job schedule.Job) minion.Result {
	self, err := os.Executable()
	if err != nil {
		return minion.Result{Err: err}
	}
	child := &exec.Cmd{Path: self, Stderr: os.Stderr, Args: []string{
		"salt-call", "-c", filepath.Dir(cfg.ConfFile), "--no-return-event", "--out=json", job.Function,
	}}
	for _, arg := range job.Args.Wire() {
		word, err := pyval.JSON(arg, pyval.JSONOptions{})
		if err != nil {
			return minion.Result{Err: err}
		}
		child.Args = append(child.Args, word)
	}
	if box := c.cached.Load(); box != nil {
		child.Env, child.ExtraFiles = append(os.Environ(), inheritedMailbox+"=1"), []*os.File{box.file}
	}
	exited := make(chan minion.Result, 1)
	go func() { exited <- resultOf(child) }()
	select {
	case result := <-exited:
		return result
	case <-ctx.Done():
		return minion.Result{Err: context.Cause(ctx)}
	}
}

func resultOf(saltCall *exec.Cmd) minion.Result {
	printed, err := saltCall.Output()
	if err != nil {
		return minion.Result{Err: err}
	}
	document, err := value.ParseJSON(printed)
	answer, _ := document.(*value.Map)
	return minion.Result{Value: answer.At("local"), Err: err}
}

// A mailbox joins a channel's users to its I/O goroutine, as libzmq's does: letters pass through
// memory, and a wake-up descriptor counts those that have not been taken out yet.
type mailbox struct {
	wake     int
	file     *os.File // owns wake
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

func newMailbox(wake int) *mailbox {
	return &mailbox{wake: wake, file: os.NewFile(uintptr(wake), "mailbox"), requests: make(chan letter, 64)}
}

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
