package eventbus

import (
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// admissionWait bounds how long an event waits for a listener to be accepted.
const admissionWait = 250 * time.Millisecond

// admission is the pub socket's listener. Clients subscribe before they publish
// by connecting, and a connect succeeds before we accept it, so admission lets
// an event wait until everyone who has connected is in the fan-out.
type admission struct {
	net.Listener
	file   *os.File // the same socket, to watch without accepting
	raw    syscall.RawConn
	fanOut FanOut

	admitting sync.RWMutex
	failing   atomic.Bool
}

func newAdmission(listener net.Listener, fanOut FanOut) (*admission, error) {
	file, err := listener.(interface{ File() (*os.File, error) }).File()
	if err != nil {
		listener.Close()
		return nil, err
	}
	a := &admission{Listener: listener, file: file, fanOut: fanOut}
	if a.raw, err = file.SyscallConn(); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func hasBacklog(fd uintptr) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

func (a *admission) Accept() (net.Conn, error) {
	if a.raw.Read(hasBacklog) != nil {
		return nil, net.ErrClosed
	}
	a.admitting.Lock()
	defer a.admitting.Unlock()
	conn, err := a.Listener.Accept()
	a.failing.Store(err != nil)
	if err == nil {
		a.fanOut.Add(conn)
	}
	return conn, err
}

// awaitAdmitted returns when the connections made so far have been admitted.
func (a *admission) awaitAdmitted() {
	const step = 100 * time.Microsecond
	var since time.Time
	for !a.failing.Load() {
		waiting := false
		_ = a.raw.Control(func(fd uintptr) { waiting = hasBacklog(fd) }) // fails only once closed
		if !waiting {
			break
		}
		if since.IsZero() {
			since = time.Now()
		} else if time.Since(since) > admissionWait {
			break
		}
		time.Sleep(step)
	}
	a.admitting.RLock()
	defer a.admitting.RUnlock()
}

// Close closes the file last, because that is what ends Accept, and the address must be free by then.
func (a *admission) Close() error { return errors.Join(a.Listener.Close(), a.file.Close()) }
