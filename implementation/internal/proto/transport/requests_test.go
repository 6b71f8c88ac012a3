package transport_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"runtime"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
)

var (
	greeting  = "\xff\x00\x00\x00\x00\x00\x00\x00\x01\x7f\x03\x01NULL" + string(make([]byte, 48))
	handshake = greeting + "\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03REQ"
)

func connectAndSend(address net.Addr, stream string) net.Conn {
	GinkgoHelper()
	conn := must(net.Dial("tcp", address.String()))
	DeferCleanup(func() { conn.Close() })
	must(io.WriteString(conn, stream))
	return conn
}

var _ = DescribeTableSubtree("The request channel", func(kind transport.Kind) {
	var config transport.ServerConfig
	BeforeEach(func() { config = transport.ServerConfig{Endpoint: transport.Endpoint{Kind: kind}} })
	clientOf := func(server *transport.RequestServer, connections int) *transport.Requester {
		return newRequester(transport.Endpoint{Kind: kind, Address: server.Addr().String()}, connections)
	}

	It("carries a request of 50 MB", func(ctx SpecContext) {
		const size = 50 << 20
		server := serveRequests(config, func(request *transport.Request) { _ = request.Reply(len(request.Body)) })
		Expect(clientOf(server, 0).Request(ctx, make([]byte, size))).To(BeEquivalentTo(size + len("\xc6size")))
	})

	It("gives overlapping requests their own replies, and keeps one connection", func(ctx SpecContext) {
		const callers = 20
		var arrived sync.WaitGroup
		arrived.Add(callers)
		server := serveRequests(config, func(request *transport.Request) {
			arrived.Done()
			arrived.Wait()
			echo(request)
		})
		requester := clientOf(server, 0)
		var calls sync.WaitGroup
		for i := range int64(callers) {
			calls.Go(func() {
				defer GinkgoRecover()
				Expect(requester.Request(ctx, i)).To(Equal(i))
			})
		}
		calls.Wait()
		Eventually(server.Stats).Should(Equal(transport.Stats{Connections: 1}))
	})

	It("never takes a late reply for that of the next request", func(ctx SpecContext) {
		requests := make(chan *transport.Request, 2)
		requester := clientOf(serveRequests(config, func(request *transport.Request) { requests <- request }), 1)
		abandoned, abandon := context.WithCancel(ctx)
		go func() {
			first := <-requests
			abandon()
			second := <-requests
			echo(first)
			echo(second)
		}()
		Expect(requester.Request(abandoned, "first")).Error().To(MatchError(context.Canceled))
		Expect(requester.Request(ctx, "second")).To(Equal("second"))
	})

	It("says when nothing was sent, and why a reply cannot be", func(ctx SpecContext) {
		config.MaxMessageBytes = 1000
		server := serveRequests(config, func(request *transport.Request) { _ = request.Reply(make([]byte, 2000)) })
		Expect(clientOf(server, 0).Request(ctx, "")).To(ContainSubstring("limit 1000"))
		limited := newRequester(transport.Endpoint{Kind: kind, Address: server.Addr().String(), MaxMessageBytes: 1000}, 0)
		Expect(limited.Request(ctx, make([]byte, 2000))).Error().To(MatchError(transport.ErrTooLarge))
		Expect(server.Close()).To(Succeed())
		Expect(clientOf(server, 0).Request(ctx, "")).Error().To(MatchError(transport.ErrUnreachable))
	})

	It("evicts a client that reads no replies, and serves the others meanwhile", func(ctx SpecContext) {
		config.Queue = peer.Limits{Bytes: 1 << 20}
		server := serveRequests(config, func(request *transport.Request) { _ = request.Reply(make([]byte, 256<<10)) })
		stream := strings.Repeat(string(tcp.Encode(tcp.RequestHead(1), packed(nil))), 200)
		if kind == transport.ZeroMQ {
			stream = handshake + strings.Repeat(string(zeromq.Encode(zeromq.DirectRoute, packed(nil))), 200)
		}
		connectAndSend(server.Addr(), "") // another that never says a word
		connectAndSend(server.Addr(), stream)
		Eventually(server.Stats).Should(HaveField("Evictions", int64(1)))
		Expect(clientOf(server, 0).Request(ctx, nil)).To(HaveLen(256 << 10))
	})

	DescribeTable("stops reading a connection until its requests are answered", func(size, admitted int) {
		requests := make(chan *transport.Request, 100)
		server := serveRequests(config, func(request *transport.Request) { requests <- request })
		start, request := "", tcp.Encode(tcp.RequestHead(1), packed(make([]byte, size)))
		if kind == transport.ZeroMQ {
			start, request = handshake, zeromq.Encode(zeromq.DirectRoute, packed(make([]byte, size)))
		}
		conn := connectAndSend(server.Addr(), start)
		go func() { _, _ = conn.Write(bytes.Repeat(request, admitted+1)) }()
		Eventually(requests).Should(HaveLen(admitted))
		Consistently(requests).Should(HaveLen(admitted))
		Expect((<-requests).Reply(nil)).To(Succeed())
		Eventually(requests).Should(HaveLen(admitted))
	},
		Entry("by count", 1, transport.MaxInFlight),
		Entry("by size", transport.MaxInFlightBytes/2, 2),
	)

	It("allocates little for lengths that are only declared", func() {
		server := serveRequests(config, echo)
		stream := "\x82\xa4head\x80\xa4body\xc6\x07\x00\x00\x00"
		if kind == transport.ZeroMQ {
			stream = handshake + "\x01\x00\x02\x00\x00\x00\x00\x07\x00\x00\x00"
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 10 {
			conn := connectAndSend(server.Addr(), stream)
			Expect(conn.(*net.TCPConn).CloseWrite()).To(Succeed())
			must(io.ReadAll(conn))
		}
		runtime.ReadMemStats(&after)
		Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 2<<20))
	})
},
	Entry("over ZeroMQ", transport.ZeroMQ),
	Entry("over TCP", transport.TCP),
)

var _ = DescribeTable("A bad frame closes its own connection only", func(ctx SpecContext, kind transport.Kind, stream string) {
	server := serveRequests(transport.ServerConfig{Endpoint: transport.Endpoint{Kind: kind}}, echo)
	bystander := newRequester(transport.Endpoint{Kind: kind, Address: server.Addr().String()}, 0)
	Expect(bystander.Request(ctx, "before")).To(Equal("before"))
	connectAndSend(server.Addr(), stream)
	Eventually(server.Stats).Should(Equal(transport.Stats{Connections: 1, Malformed: 1}))
	Expect(bystander.Request(ctx, "after")).To(Equal("after"))
},
	Entry("not ZMTP", transport.ZeroMQ, strings.Repeat("GET / HTTP/1.1\r\n", 5)),
	Entry("2^62 bytes in the handshake", transport.ZeroMQ, greeting+"\x06\x40\x00\x00\x00\x00\x00\x00\x00"),
	Entry("a truncated READY", transport.ZeroMQ, greeting+"\x04\x08\x05READY\x0bS"),
	Entry("no socket type", transport.ZeroMQ, greeting+"\x04\x06\x05READY"),
	Entry("a message for a handshake", transport.ZeroMQ, greeting+"\x00\x01x"),
	Entry("a terabyte", transport.ZeroMQ, handshake+"\x02\x00\x00\x01\x00\x00\x00\x00\x00"),
	Entry("endless frames", transport.ZeroMQ, handshake+strings.Repeat("\x01\x00", 20)),
	Entry("no delimiter", transport.ZeroMQ, handshake+"\x00\x01x"),
	Entry("a reserved byte", transport.TCP, "\xc1"),
	Entry("not a map", transport.TCP, "GET"),
	Entry("no body", transport.TCP, "\x81\xa4head\x80"),
	Entry("four gigabytes", transport.TCP, "\x82\xa4head\x80\xa4body\xc6\xff\xff\xff\xff"),
	Entry("four billion items", transport.TCP, "\xdd\xff\xff\xff\xff"),
)
