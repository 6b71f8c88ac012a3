package peer

import (
	"cmp"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/workpool"
)

const (
	endingEvents = unix.EPOLLRDHUP | unix.EPOLLHUP | unix.EPOLLERR
	eventsAtOnce = 256
)

var (
	// sockets has all of the process's sockets that are being pumped, and readers runs those that it prompts.
	sockets watcher
	readers workpool.Pool
)

// watcher prompts sockets when input arrives. It has an epoll descriptor and a goroutine while it has any socket.
type watcher struct {
	mu      sync.Mutex
	epoll   *os.File
	fd      int
	watched map[int32]*socket
	// last numbers the sockets, since a descriptor may be reused before its last event is read.
	last int32
}

// add starts watching a socket, and returns the number by which to remove it.
func (w *watcher) add(s *socket) (int32, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.epoll == nil {
		if err := w.open(); err != nil {
			return 0, err
		}
	}
	for w.last++; w.watched[w.last] != nil; {
		w.last++
	}
	var refusal error
	err := s.raw.Control(func(fd uintptr) {
		event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET | endingEvents, Fd: w.last}
		refusal = unix.EpollCtl(w.fd, unix.EPOLL_CTL_ADD, int(fd), &event)
	})
	if err = cmp.Or(err, refusal); err == nil {
		w.watched[w.last] = s
	}
	w.closeIfUnused()
	return w.last, err
}

// remove leaves the kernel's entry to go when the socket is closed.
func (w *watcher) remove(number int32) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.watched, number)
	w.closeIfUnused()
}

func (w *watcher) open() error {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return err
	}
	// Without blocking, the descriptor joins Go's own poller, so no thread has to wait on it.
	err = unix.SetNonblock(fd, true)
	epoll := os.NewFile(uintptr(fd), "epoll")
	raw, _ := epoll.SyscallConn()                                          // fails only for a nil file
	if err = cmp.Or(err, epoll.SetReadDeadline(time.Time{})); err != nil { // the latter, if it could not join
		epoll.Close()
		return err
	}
	w.epoll, w.fd, w.watched = epoll, fd, map[int32]*socket{}
	go w.run(raw)
	return nil
}

func (w *watcher) closeIfUnused() {
	if len(w.watched) == 0 {
		w.epoll.Close()
		w.epoll = nil
	}
}

func (w *watcher) run(epoll syscall.RawConn) {
	events := make([]unix.EpollEvent, eventsAtOnce)
	var n int
	collect := func(fd uintptr) bool {
		// With no timeout it cannot block, and so need not go through the scheduler.
		count, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, fd, uintptr(unsafe.Pointer(&events[0])), eventsAtOnce, 0, 0, 0)
		n = int(count)
		return n > 0 || errno == unix.EINTR
	}
	for epoll.Read(collect) == nil {
		w.mu.Lock()
		for _, event := range events[:max(n, 0)] {
			if s := w.watched[event.Fd]; s != nil {
				s.wake(event.Events&endingEvents != 0)
			}
		}
		w.mu.Unlock()
	}
}
