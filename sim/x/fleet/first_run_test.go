package fleet_test

import (
	"fmt"
	"io"
	"net"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/sim/x/fleet"
)

// overhear passes connections on to a port, and returns its own with all that was sent through it.
func overhear(port int) (int, *gbytes.Buffer) {
	listener, heard := must(net.Listen("tcp", "127.0.0.1:0")), gbytes.NewBuffer()
	DeferCleanup(listener.Close)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go func() {
				defer client.Close()
				if server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
					defer server.Close()
					go func() { _, _ = io.Copy(client, server) }() // Either end may close.
					_, _ = io.Copy(server, io.TeeReader(client, heard))
				}
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, heard
}

var _ = Describe("The token under the master's key", func() {
	const field = "\xa5token"

	It("comes only from a minion that has run before", func(ctx SpecContext) {
		port, heard := overhear(startMaster("", "").port)
		config := minions("new-", 2, "")
		config.Master, config.Key = fmt.Sprint("127.0.0.1:", port), key()
		f := must(fleet.New(config))
		for i := range f.Size() {
			DeferCleanup(f.Leave, i)
			Expect(f.JoinAndWait(ctx, i)).To(Succeed())
		}
		Expect(string(heard.Contents())).NotTo(ContainSubstring(field))

		f.Leave(0)
		Expect(f.JoinAndWait(ctx, 0)).To(Succeed())
		Expect(string(heard.Contents())).To(ContainSubstring(field))
	})
})
