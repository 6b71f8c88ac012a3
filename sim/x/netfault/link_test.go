package netfault_test

import (
	"io"
	"net"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/sim/x/netfault"
)

func TestNetfault(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "netfault")
}

var _ = Describe("a link", func() {
	const quiet, patience = 150 * time.Millisecond, 30 * time.Second
	var (
		link           *netfault.Link
		server         net.Listener
		address        string
		minion, master net.Conn
	)
	read := func(conn net.Conn, within time.Duration) (string, error) {
		Expect(conn.SetReadDeadline(time.Now().Add(within))).To(Succeed())
		buffer := make([]byte, 64)
		n, err := conn.Read(buffer)
		return string(buffer[:n]), err
	}
	send := func(conn net.Conn, text string) { Expect(io.WriteString(conn, text)).To(Equal(len(text))) }
	connect := func() {
		var err error
		minion, err = net.Dial("tcp", address)
		Expect(err).NotTo(HaveOccurred())
		master, err = server.Accept()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(minion.Close)
		DeferCleanup(master.Close)
		send(minion, "hello")
		Expect(read(master, patience)).To(Equal("hello"))
	}
	impose := func(fault netfault.Fault) func() (bool, error) {
		lift, err := link.Impose(fault)
		Expect(err).NotTo(HaveOccurred())
		return lift
	}
	expectSilence := func(conn net.Conn) {
		GinkgoHelper()
		Expect(read(conn, quiet)).Error().To(MatchError(os.ErrDeadlineExceeded))
	}
	expectEnd := func(conn net.Conn) {
		GinkgoHelper()
		Expect(read(conn, patience)).Error().To(Or(MatchError(io.EOF), MatchError(syscall.ECONNRESET)))
	}

	BeforeEach(func() {
		var err error
		server, err = net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(server.Close)
		port := server.Addr().(*net.TCPAddr).Port
		link, err = netfault.Open("127.0.0.1", []int{port}, true)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(link.Close)
		address = net.JoinHostPort(link.Address, strconv.Itoa(port))
		connect()
	})

	It("delays data, and loses none", func() {
		lift := impose(netfault.Fault{Kind: netfault.Latency, Delay: time.Hour})
		send(master, "late")
		expectSilence(minion)
		Expect(lift()).To(BeTrue())
		Expect(read(minion, patience)).To(Equal("late"))
	})

	It("says when latency met no traffic", func() {
		Expect(impose(netfault.Fault{Kind: netfault.Latency, Delay: time.Second})()).To(BeFalse())
	})

	It("lets through only what the bandwidth allows", func() {
		lift := impose(netfault.Fault{Kind: netfault.Bandwidth, Rate: 1000})
		send(master, string(make([]byte, 60_000)))
		Expect(minion.SetReadDeadline(time.Now().Add(3 * quiet))).To(Succeed())
		early, _ := io.Copy(io.Discard, minion)
		Expect(early).To(BeNumerically("<", 30_000))
		Expect(lift()).To(BeTrue())
		Expect(minion.SetReadDeadline(time.Now().Add(patience))).To(Succeed())
		Expect(io.CopyN(io.Discard, minion, 60_000-early)).To(Equal(60_000 - early))
	})

	It("resets a silent connection", func() {
		lift := impose(netfault.Fault{Kind: netfault.Reset})
		Expect(read(minion, patience)).Error().To(MatchError(syscall.ECONNRESET))
		Expect(lift()).To(BeTrue())
		connect()
	})

	It("swallows data in a black hole, and closes when that ends", func() {
		lift := impose(netfault.Fault{Kind: netfault.BlackHole})
		send(minion, "lost")
		expectSilence(master)
		Expect(lift()).To(BeTrue())
		expectEnd(master)
	})

	It("holds data and closes during a partition, and delivers both after it", func() {
		lift := impose(netfault.Fault{Kind: netfault.Partition})
		send(minion, "held")
		Expect(minion.(*net.TCPConn).CloseWrite()).To(Succeed())
		expectSilence(master)
		Expect(lift()).To(BeTrue())
		Expect(read(master, patience)).To(Equal("held"))
		expectEnd(master)
	})

	It("refuses connections until the last of two faults has ended", func() {
		first, second := impose(netfault.Fault{Kind: netfault.Refuse}), impose(netfault.Fault{Kind: netfault.Refuse})
		expectEnd(master)
		Expect(first()).To(BeTrue())
		Expect(net.Dial("tcp", address)).Error().To(MatchError(syscall.ECONNREFUSED))
		Expect(second()).To(BeTrue())
		connect()
	})

	It("leaves the master with a connection whose minion has vanished", func() {
		lift := impose(netfault.Fault{Kind: netfault.Vanish})
		expectEnd(minion)
		Expect(lift()).To(BeTrue())
		expectSilence(master)
		connect()
	})
})
