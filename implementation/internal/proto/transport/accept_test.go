package transport_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
)

// starvedListener has no descriptors to accept with until it is fed.
type starvedListener struct {
	net.Listener
	fed      atomic.Bool
	attempts atomic.Int64
}

func (l *starvedListener) Accept() (net.Conn, error) {
	if l.fed.Load() {
		return l.Listener.Accept()
	}
	l.attempts.Add(1)
	return nil, syscall.EMFILE
}

var _ = It("A server out of descriptors says so, backs off and recovers", func() {
	listener, log := &starvedListener{Listener: must(net.Listen("tcp", "127.0.0.1:0"))}, gbytes.NewBuffer()
	untilCleanup(func(ctx context.Context) {
		peer.Serve(ctx, listener, slog.New(slog.NewTextHandler(log, nil)), func(conn net.Conn) { _, _ = io.WriteString(conn, "served") })
	})
	Eventually(log).Should(gbytes.Say("too many open files"))
	Consistently(listener.attempts.Load, 100*time.Millisecond).Should(BeNumerically("<", 100))
	listener.fed.Store(true)
	Expect(io.ReadAll(connectAndSend(listener.Addr(), ""))).To(BeEquivalentTo("served"))
})

var _ = It("An IPv4 address is never listened on over IPv6", func() {
	Expect(peer.ListenNetwork("0.0.0.0:4506")).To(Equal("tcp4"))
	Expect(peer.ListenNetwork("[::]:4506")).To(Equal("tcp"))
})
