package transport_test

import (
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/coder/websocket"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("The WebSocket transport, against another implementation,", func() {
	It("serves messages in parts, answers pings and closes in good order", func(ctx SpecContext) {
		server := must(transport.ListenRequests(transport.ServerConfig{Endpoint: transport.Endpoint{Kind: transport.WS, Address: "127.0.0.1:0"}}))
		go server.Serve(ctx, func(r *transport.Request) { _ = r.Reply(len(r.Body)) })
		conn, _, err := websocket.Dial(ctx, "ws://"+server.Addr().String(), nil)
		Expect(err).NotTo(HaveOccurred())
		for _, size := range []int{1, 125, 126, 65535, 65536, 300_001} {
			parts := must(conn.Writer(ctx, websocket.MessageBinary))
			must(parts.Write(make([]byte, size)))
			must(parts.Write(make([]byte, size)))
			Expect(parts.Close()).To(Succeed())
			_, reply, err := conn.Read(ctx)
			Expect(err).NotTo(HaveOccurred())
			Expect(value.Unpack(reply)).To(BeEquivalentTo(2 * size))
		}
		conn.CloseRead(ctx)
		Expect(conn.Ping(ctx)).To(Succeed())
		Expect(conn.Close(websocket.StatusNormalClosure, "")).To(Succeed())
		Eventually(server.Stats).Should(Equal(transport.Stats{}))
	})

	It("makes requests of every size", func(ctx SpecContext) {
		echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			conn, err := websocket.Accept(w, r, nil)
			if err != nil {
				return
			}
			defer conn.CloseNow() //nolint:errcheck // the spec is over
			conn.SetReadLimit(-1)
			for kind, message, err := conn.Read(ctx); err == nil && conn.Write(ctx, kind, message) == nil; {
				kind, message, err = conn.Read(ctx)
			}
		}))
		defer echo.Close()
		requester := newRequester(transport.Endpoint{Kind: transport.WS, Address: echo.Listener.Addr().String()}, 1)
		for _, size := range []int{0, 123, 124, 65532, 65533, 300_001} {
			text := strings.Repeat("abcdefg", size)[:size]
			Expect(requester.Request(ctx, text)).To(Equal(text))
		}
	})
})
