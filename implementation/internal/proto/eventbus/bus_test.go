package eventbus_test

import (
	"context"
	"encoding/binary"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("The event bus", func() {
	var address eventbus.Address
	BeforeEach(func() {
		dir := fixture.Must(os.MkdirTemp("", "bus"))
		DeferCleanup(os.RemoveAll, dir)
		address = eventbus.MasterAddress(dir)
	})
	start := func(limits peer.Limits) *eventbus.Bus {
		bus := fixture.Must(eventbus.Listen(eventbus.Config{Address: address, Limits: limits, PubMode: 0o660, Logger: slog.Default()}))
		DeferCleanup(bus.Close)
		return bus
	}
	listen := func(ctx context.Context, prefix string) eventbus.Source {
		listener := fixture.Must(eventbus.Dial(ctx, address, prefix))
		DeferCleanup(listener.Close)
		return listener
	}
	connect := func(path string) net.Conn {
		conn := fixture.Must(net.Dial("unix", path))
		DeferCleanup(func() { conn.Close() })
		return conn
	}

	It("delivers an event to whoever connected just before it", func(ctx SpecContext) {
		bus := start(peer.Limits{})
		for i := range int64(100) {
			listener := listen(ctx, "")
			Expect(bus.Fire("numbered", value.NewMap("n", i))).To(Succeed())
			Expect(fixture.Must(listener.Next(ctx)).Data.At("n")).To(Equal(i))
			listener.Close()
		}
		Eventually(bus.Stats).Should(Equal(eventbus.Stats{Events: 100}))
	}, SpecTimeout(time.Minute))

	It("takes both framings and our sender, filters by prefix, and skips undecodable data", func(ctx SpecContext) {
		bus := start(peer.Limits{})
		sources := []eventbus.Source{listen(ctx, "my/"), bus.Subscribe("my/")}
		frame := fixture.Must(eventbus.Encode("my/raw", nil))
		conn := connect(address.Pull)
		fixture.Must(conn.Write(frame))
		fixture.Must(io.WriteString(conn, "\x82\xa4head\x80\xa4body\xc4\x07my/x\n\n\xc1"))
		fixture.Must(conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)))
		Eventually(bus.Stats).Should(HaveField("Events", int64(3)))
		Expect(eventbus.Fire(ctx, address, "other", nil)).To(Succeed())
		Expect(eventbus.Fire(ctx, address, "my/sent", nil)).To(Succeed())
		for _, source := range sources {
			for _, tag := range []string{"my/raw", "my/raw", "my/sent"} {
				Expect(source.Next(ctx)).To(HaveField("Tag", tag))
			}
		}
	})

	It("stamps maps of any size without changing the caller's", func(ctx SpecContext) {
		bus := start(peer.Limits{})
		events := bus.Subscribe("")
		data := value.NewMap()
		for size := range 20 {
			Expect(bus.Fire("sized", data)).To(Succeed())
			got := fixture.Must(events.Next(ctx)).Data
			Expect(got.Len()).To(Equal(size + 1))
			Expect(got.At("_stamp")).To(MatchRegexp(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}$`))
			data.Set(int64(size), nil)
		}
		Expect(bus.Fire("two\n\nparts", nil)).To(MatchError(ContainSubstring("blank line")))
	})

	It("keeps a burst of 10,000 returns for a listener that reads only afterwards", func(ctx SpecContext) {
		bus := start(peer.Limits{Bytes: eventbus.DefaultLimits.Bytes})
		listener := listen(ctx, "")
		frame := fixture.Must(eventbus.Encode("salt/job/1/ret/web1", value.NewMap("return", strings.Repeat("x", 4<<10))))
		for range 10_000 {
			Expect(bus.Send(frame)).To(Succeed())
		}
		for range 10_000 {
			fixture.Must(listener.NextPacked(ctx))
		}
		Expect(bus.Stats().Evictions).To(BeZero())
	})

	DescribeTable("evicts those that never read", func(ctx SpecContext, limits peer.Limits) {
		bus := start(limits)
		connect(address.Pub)
		stalled, healthy := bus.Subscribe(""), listen(ctx, "")
		Eventually(func() int64 {
			Expect(bus.Fire("large", value.NewMap("data", make([]byte, 256<<10)))).To(Succeed())
			fixture.Must(healthy.Next(ctx))
			return bus.Stats().Evictions
		}).Should(BeEquivalentTo(2))
		Expect(stalled.Next(ctx)).Error().To(MatchError(eventbus.ErrEvicted))
		Eventually(bus.Stats).Should(HaveField("Listeners", int64(1)))
	},
		Entry("by size", peer.Limits{Bytes: 1 << 20}),
		Entry("sooner, for taking nothing", peer.Limits{Bytes: 1 << 40, StalledBytes: 1 << 20, StalledFor: 50 * time.Millisecond}),
	)

	It("closes a sender of garbage only", func(ctx SpecContext) {
		start(peer.Limits{})
		conn := connect(address.Pull)
		fixture.Must(io.WriteString(conn, "garbage"))
		Expect(io.ReadAll(conn)).To(BeEmpty())
		Expect(eventbus.Fire(ctx, address, "still/here", nil)).To(Succeed())
	})

	It("replaces a dead bus's sockets, refuses a live one's, and tells listeners when it stops", func(ctx SpecContext) {
		Expect(os.WriteFile(address.Pub, nil, 0o666)).To(Succeed())
		bus := start(peer.Limits{})
		Expect(fixture.Must(os.Stat(address.Pub)).Mode().Perm()).To(BeEquivalentTo(0o660))
		Expect(fixture.Must(os.Stat(address.Pull)).Mode().Perm()).To(BeEquivalentTo(0o600))
		Expect(eventbus.Listen(eventbus.Config{Address: address})).Error().To(MatchError(ContainSubstring("another process")))
		listener := listen(ctx, "")
		bus.Close()
		Expect(listener.Next(ctx)).Error().To(MatchError(ContainSubstring("lost the event bus")))
		Expect(address.Pub).NotTo(BeAnExistingFile())
	})
})
