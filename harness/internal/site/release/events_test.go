package release_test

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/events"
)

const jid = "20130503120000123456"

func newSockDir() string {
	dir, err := os.MkdirTemp("", "s") // Short, for the sockets in it.
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(os.RemoveAll, dir)
	return dir
}

// oldBus is libzmq in the part of a master's event publisher, with a listener of some release.
type oldBus struct {
	release.Events
	release release.Release
	sockDir string
	server  *gexec.Session
	input   io.Closer
}

func startOldBus(ctx context.Context, version string) *oldBus {
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import zmq").Run() != nil {
		Skip("python3 lacks the zmq module (Debian: python3-zmq)")
	}
	b := &oldBus{release: release.Parse(version), sockDir: newSockDir()}
	command := exec.Command(python, "testdata/bus.py", b.sockDir)
	var err error
	b.input, err = command.StdinPipe()
	Expect(err).NotTo(HaveOccurred())
	b.server, err = gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { b.server.Kill().Wait() })
	Eventually(b.server).Should(gbytes.Say("bound"))
	b.Events, err = b.release.DialEvents(ctx, b.sockDir)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(b.Close)
	Eventually(b.server).Should(gbytes.Say("subscribed"))
	return b
}

// send returns once the bus has the message, so that messages keep their order.
func (b *oldBus) send(ctx context.Context, head string, data ...any) {
	GinkgoHelper()
	packed, err := value.Pack(value.NewMap(data...), value.Network)
	Expect(err).NotTo(HaveOccurred())
	Expect(events.FireZeroMQ(ctx, b.sockDir, append([]byte(head), packed...))).To(Succeed())
	Eventually(b.server).Should(gbytes.Say(`b['"].*\n`))
}

func (b *oldBus) expect(ctx context.Context, tag, data string) {
	GinkgoHelper()
	packed, err := b.NextPacked(ctx)
	Expect(err).NotTo(HaveOccurred())
	Expect(packed.Tag).To(Equal(tag))
	event, err := packed.Unpack()
	Expect(err).NotTo(HaveOccurred())
	Expect(event.Data.MarshalJSON()).To(MatchJSON(data))
}

var _ = Describe("A ZeroMQ event bus", Label("libzmq"), func() {
	limit := SpecTimeout(3 * time.Minute)

	It("of 0.15 gives current tags, and announces each job once", limit, func(ctx SpecContext) {
		bus := startOldBus(ctx, "0.15.0")
		bus.send(ctx, "auth||||||||||||||||", "id", "web")
		bus.send(ctx, "minion_start||||||||", "id", "web", "data", "a blank\n\nline")
		bus.send(ctx, jid, "id", "web", "fun", "test.ping", "return", true)
		bus.send(ctx, jid, "id", "db", "fun", "test.ping", "return", nil)
		bus.send(ctx, "deploy||||||||||||||", "id", "web")
		bus.expect(ctx, "salt/auth", `{"id": "web"}`)
		bus.expect(ctx, "salt/minion/web/start", `{"id": "web", "data": "a blank\n\nline"}`)
		bus.expect(ctx, "salt/job/"+jid+"/new", `{"jid": "`+jid+`", "fun": "test.ping"}`)
		bus.expect(ctx, "salt/job/"+jid+"/ret/web", `{"id": "web", "fun": "test.ping", "return": true}`)
		bus.expect(ctx, "salt/job/"+jid+"/ret/db", `{"id": "db", "fun": "test.ping", "return": null}`)
		bus.expect(ctx, "deploy", `{"id": "web"}`)
	})

	It("of 2014.1, which fires each return under both tags, counts it once", limit, func(ctx SpecContext) {
		bus := startOldBus(ctx, "2014.1.13")
		bus.send(ctx, jid, "id", "web", "return", true)
		bus.send(ctx, "salt/job/"+jid+"/ret/web\n\n", "id", "web")
		bus.expect(ctx, jid, `{"id": "web", "return": true}`)
		bus.expect(ctx, "salt/job/"+jid+"/ret/web", `{"id": "web"}`)
	})

	It("of 2015.8 passes over what is no event, and reports the master's end", limit, func(ctx SpecContext) {
		bus := startOldBus(ctx, "2015.8.12")
		bus.send(ctx, "no tag")
		bus.send(ctx, "eighteen-byte-tag.\n\n", "n", 1)
		bus.expect(ctx, "eighteen-byte-tag.", `{"n": 1}`)
		Expect(bus.input.Close()).To(Succeed())
		Expect(bus.NextPacked(ctx)).Error().To(MatchError(io.EOF))
	})

	DescribeTable("takes an event in its own form", func(ctx SpecContext, version, form string) {
		bus := startOldBus(ctx, version)
		Expect(bus.release.Fire(ctx, events.NewSender(bus.sockDir), events.Event{Tag: "mark", Data: value.NewMap()})).To(Succeed())
		Eventually(bus.server).Should(gbytes.Say(form))
		bus.expect(ctx, "mark", "{}")
	},
		Entry(nil, limit, "0.14.0", `b'mark\|{16}\\x80'`),
		Entry(nil, limit, "2015.8.12", `b'mark\\n\\n\\x80'`),
	)

	It("of 0.15 is not sent a tag that would break its listeners", func(ctx SpecContext) {
		event := events.Event{Tag: "salt/minion/web-01/start", Data: value.NewMap()}
		Expect(release.Parse("0.15.0").Fire(ctx, events.NewSender(newSockDir()), event)).To(MatchError(ContainSubstring("up to 20 bytes")))
	})

	It("that never answers is given up on", func() {
		sockDir := newSockDir()
		silent, err := net.Listen("unix", events.Socket(sockDir))
		Expect(err).NotTo(HaveOccurred())
		defer silent.Close()
		ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
		defer cancel()
		Expect(release.Parse("2015.8.12").DialEvents(ctx, sockDir)).Error().To(MatchError(context.DeadlineExceeded))
	})
})
