package peer_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

// pumped is a connection whose messages are a byte of length and that many times 64 bytes.
type pumped struct {
	ours, theirs net.Conn
	messages     chan []byte
	ended        chan error
}

func newPumped(listener net.Listener) *pumped {
	p := &pumped{messages: make(chan []byte, 1), ended: make(chan error, 2)}
	p.theirs = fixture.Must(net.Dial("tcp", listener.Addr().String()))
	p.ours = fixture.Must(peer.ParkableListener{Listener: listener}.Accept())
	DeferCleanup(func() { p.theirs.Close(); p.ours.Close() })
	return p
}

func (p *pumped) start() *pumped {
	inbox := peer.NewInbox(p.ours, nil)
	inbox.Pump(func() error {
		length, err := inbox.Peek(1)
		if err != nil {
			return err
		}
		message := make([]byte, 1+64*int(length[0]))
		if _, err = io.ReadFull(inbox, message); err == nil {
			p.messages <- message
		}
		return err
	}, func(err error) { p.ended <- err })
	return p
}

func sized(length byte) []byte { return bytes.Repeat([]byte{length}, 1+64*int(length)) }

var _ = Describe("A pumped connection", func() {
	var listener net.Listener
	BeforeEach(func() {
		listener = fixture.Must(net.Listen("tcp", "127.0.0.1:0"))
		DeferCleanup(listener.Close)
	})

	It("has no goroutine while it is silent", func() {
		before := runtime.NumGoroutine()
		for range 300 {
			p := newPumped(listener).start()
			fixture.Must(p.theirs.Write(sized(1)))
			Expect(<-p.messages).To(Equal(sized(1)))
		}
		Eventually(runtime.NumGoroutine).Should(BeNumerically("<", before+10))
	})

	It("misses no message, however it is cut up and whenever it comes", func(ctx SpecContext) {
		p, chance := newPumped(listener).start(), rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		for range 3000 {
			sent := [][]byte{sized(byte(chance.IntN(3))), sized(byte(chance.IntN(130)))}
			stream := bytes.Join(sent, nil)
			cut := chance.IntN(len(stream))
			fixture.Must(p.theirs.Write(stream[:cut]))
			fixture.Must(p.theirs.Write(stream[cut:]))
			for _, message := range sent {
				select {
				case received := <-p.messages:
					Expect(bytes.Equal(received, message)).To(BeTrue())
				case <-ctx.Done():
					Fail("a message was left unread")
				}
			}
		}
	}, SpecTimeout(time.Minute))

	It("reads what came just before the end, and then reports the end once", func() {
		for round := range 200 {
			p := newPumped(listener)
			if round%2 == 0 {
				p.start()
			}
			fixture.Must(p.theirs.Write(sized(1)))
			Expect(p.theirs.Close()).To(Succeed())
			if round%2 == 1 {
				p.start()
			}
			Eventually(p.ended).WithPolling(time.Millisecond).Should(Receive(MatchError(io.EOF)))
			Expect(p.messages).To(Receive(Equal(sized(1))))
			p.ours.Close()
			Expect(p.ended).To(BeEmpty())
		}
	})

	It("ends when it is closed from this side", func() {
		for range 200 {
			p := newPumped(listener).start()
			fixture.Must(p.theirs.Write(sized(0)))
			<-p.messages
			Expect(p.ours.Close()).To(Succeed())
			Eventually(p.ended).WithPolling(time.Millisecond).Should(Receive(MatchError(net.ErrClosed)))
		}
	})

	It("is not held up by others that stop in the middle of a message", func() {
		for range 100 {
			fixture.Must(newPumped(listener).start().theirs.Write(sized(2)[:9]))
		}
		p := newPumped(listener).start()
		fixture.Must(p.theirs.Write(sized(1)))
		Eventually(p.messages).Should(Receive())
	})
})
