package peer_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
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
	listener, log := &starvedListener{Listener: fixture.Must(net.Listen("tcp", "127.0.0.1:0"))}, gbytes.NewBuffer()
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop()
	serving.Go(func() {
		peer.Serve(ctx, listener, slog.New(slog.NewTextHandler(log, nil)), func(conn net.Conn) { _, _ = io.WriteString(conn, "served") })
	})
	Eventually(log).Should(gbytes.Say("too many open files"))
	Consistently(listener.attempts.Load, 100*time.Millisecond).Should(BeNumerically("<", 100))
	listener.fed.Store(true)
	conn := fixture.Must(net.Dial("tcp", listener.Addr().String()))
	defer conn.Close()
	Expect(conn.SetDeadline(time.Now().Add(time.Minute))).To(Succeed())
	Expect(io.ReadAll(conn)).To(BeEquivalentTo("served"))
})

var _ = It("An IPv4 address is never listened on over IPv6", func() {
	Expect(peer.ListenNetwork("0.0.0.0:4506")).To(Equal("tcp4"))
	Expect(peer.ListenNetwork("[::]:4506")).To(Equal("tcp"))
})
