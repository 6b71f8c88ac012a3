package transport_test

import (
	"context"
	"log/slog"

	. "github.com/onsi/ginkgo/v2"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/value"
)

func specLog() *slog.Logger { return slog.New(slog.NewTextHandler(GinkgoWriter, nil)) }

func packed(v any) []byte { return must(value.Pack(v, value.Network)) }

// untilCleanup runs a server for the rest of the spec, and waits for it to stop.
func untilCleanup(serve func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		serve(ctx)
	}()
	DeferCleanup(func() {
		cancel()
		<-done
	})
}

func echo(request *transport.Request) {
	v, _ := value.Unpack(request.Body)
	_ = request.Reply(v)
}

func serveRequests(config transport.ServerConfig, dispatch func(*transport.Request)) *transport.RequestServer {
	config.Address, config.Logger = "127.0.0.1:0", specLog()
	server := must(transport.ListenRequests(config))
	untilCleanup(func(ctx context.Context) { server.Serve(ctx, dispatch) })
	return server
}

func servePublications(config transport.PublisherConfig) *transport.Publisher {
	config.Address, config.Logger = "127.0.0.1:0", specLog()
	config.Identify = func(hello []byte) (id string, err error) {
		v, _ := value.Unpack(hello)
		err = value.Decode(v, &id)
		return id, err
	}
	publisher := must(transport.ListenPublish(config))
	untilCleanup(publisher.Serve)
	return publisher
}

func newRequester(endpoint transport.Endpoint, connections int) *transport.Requester {
	requester := transport.NewRequester(endpoint, connections)
	DeferCleanup(requester.Close)
	return requester
}

// subscribe returns the decoded publications. The channel closes with the connection.
func subscribe(ctx context.Context, endpoint transport.Endpoint, options transport.SubscribeOptions) chan any {
	options.Hello = options.ID
	subscription := must(transport.Subscribe(ctx, endpoint, options))
	DeferCleanup(subscription.Close)
	received := make(chan any, 1000)
	subscription.Start(func(envelope []byte) {
		v, _ := value.Unpack(envelope)
		received <- v
	}, func(error) { close(received) })
	return received
}
