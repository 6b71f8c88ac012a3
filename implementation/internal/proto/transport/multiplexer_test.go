package transport_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
)

var _ = Describe("A multiplexer", func() {
	It("keeps its connection when a request is given up, and never takes the late reply for another's", func(ctx SpecContext) {
		requests := make(chan *transport.Request, 2)
		server := serveRequests(transport.ServerConfig{Endpoint: transport.Endpoint{Kind: transport.TCP}}, func(request *transport.Request) { requests <- request })
		multiplexer := transport.NewMultiplexer(transport.Endpoint{Kind: transport.TCP, Address: server.Addr().String()})
		DeferCleanup(multiplexer.Close)
		abandoned, abandon := context.WithCancel(ctx)
		senders := make(chan [2]string, 1)
		go func() {
			first := <-requests
			abandon()
			second := <-requests
			senders <- [2]string{first.Remote().String(), second.Remote().String()}
			echo(first)
			echo(second)
		}()
		Expect(multiplexer.Request(abandoned, "first")).Error().To(MatchError(context.Canceled))
		Expect(multiplexer.Request(ctx, "second")).To(Equal("second"))
		from := <-senders
		Expect(from[1]).To(Equal(from[0]))

		multiplexer.Close()
		Expect(multiplexer.Request(ctx, "third")).Error().To(MatchError(transport.ErrClosed))
	})
})
