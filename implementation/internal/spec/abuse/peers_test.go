package abuse_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

const crowdSize = 1000

// port is one of the deployment's own sockets.
type port struct{ network, address string }

func (s *deployment) requestPort() port { return port{"tcp", s.Config.RequestAddress()} }
func (s *deployment) publishPort() port {
	return port{"tcp", fmt.Sprint("127.0.0.1:", s.Config.PublishPort)}
}
func (s *deployment) eventsOut() port {
	return port{"unix", s.Config.SockDir + "/master_event_pub.ipc"}
}
func (s *deployment) eventsIn() port {
	return port{"unix", s.Config.SockDir + "/master_event_pull.ipc"}
}
func (s *deployment) apiPort() port { return port{"tcp", s.apiAddress} }

// crowd is raw connections that never read.
type crowd struct {
	conns   []net.Conn
	writers sync.WaitGroup
}

// gather connects. With a small window and Ethernet's segments the kernel soon stops hiding a peer that does not read.
func gather(at port, count int) *crowd {
	GinkgoHelper()
	dialer := net.Dialer{Timeout: salttest.Patience, Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 4096)
			_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_SNDBUF, 32<<10)
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1400) // fails on a Unix socket
		})
	}}
	c := &crowd{}
	DeferCleanup(c.leave)
	for range count {
		conn, err := dialer.Dial(at.network, at.address)
		if errors.Is(err, syscall.EMFILE) {
			Skip("the open-file limit is too low for this crowd")
		}
		c.conns = append(c.conns, must(conn, err))
	}
	return c
}

// say writes to each connection without waiting, since the other end may not read, or may hang up.
func (c *crowd) say(parts ...[]byte) *crowd {
	for _, conn := range c.conns {
		c.writers.Go(func() {
			for _, part := range parts {
				if _, err := conn.Write(part); err != nil {
					return
				}
			}
		})
	}
	return c
}

// dribble writes the next byte of an endless message to each connection.
func (c *crowd) dribble() {
	c.writers.Wait()
	for _, conn := range c.conns {
		Expect(conn.Write([]byte("a"))).To(Equal(1))
	}
}

// hungUp waits until the other end has closed the first connection.
func (c *crowd) hungUp() {
	GinkgoHelper()
	Expect(c.conns[0].SetReadDeadline(time.Now().Add(salttest.Patience))).To(Succeed())
	_, err := io.Copy(io.Discard, c.conns[0])
	Expect(err).To(Or(Succeed(), MatchError(syscall.ECONNRESET)))
}

func (c *crowd) leave() {
	for _, conn := range c.conns {
		if overTCP, ok := conn.(*net.TCPConn); ok {
			_ = overTCP.SetLinger(0) // or the kernel would go on sending in the crowd's name
		}
		conn.Close()
	}
	c.writers.Wait()
}

// hello is what a peer of the given ZeroMQ socket type sends first. TCP has no handshake.
func (s *deployment) hello(role string) []byte {
	if s.Config.Transport == "tcp" {
		return nil
	}
	hello := []byte("\xff\x00\x00\x00\x00\x00\x00\x00\x01\x7f\x03\x01NULL" + string(make([]byte, 48)) +
		"\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03" + role)
	if role == "SUB" {
		hello = append(hello, zeromq.EncodeSubscription("")...)
	}
	return hello
}

// frame makes a request of a packed envelope.
func (s *deployment) frame(body []byte) []byte {
	if s.Config.Transport == "tcp" {
		return tcp.Encode(tcp.RequestHead(1), body)
	}
	return zeromq.Encode(zeromq.DirectRoute, body)
}

// declare starts a request whose body will have size bytes.
func (s *deployment) declare(size uint32) []byte {
	if s.Config.Transport == "tcp" {
		return declareFrame(size)
	}
	return binary.BigEndian.AppendUint64([]byte(zeromq.DirectRoute+"\x02"), uint64(size))
}

func declareFrame(size uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte("\x82\xa4head\x80\xa4body\xc6"), size)
}

func clearCommand(pairs ...any) *value.Map { return wire.ClearRequest(value.NewMap(pairs...)) }

func pack(v any) []byte { return must(value.Pack(v, value.Network)) }

func postHeader(size int) []byte {
	return fmt.Appendf(nil, "POST /run HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", size)
}
