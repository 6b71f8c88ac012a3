package abuse_test

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

func nested(levels int) (v any) {
	for range levels {
		v = []any{v}
	}
	return v
}

// clearPing is a packed ping with one more field, which is given packed so that it may be anything.
func clearPing(field string) []byte {
	return []byte("\x83\xa3enc\xa5clear\xa7version\x03\xa4load\x82\xa3cmd\xa4ping\xa1x" + field)
}

func aliasBomb() string {
	bomb := "[&a0 [x,x,x,x,x,x,x,x,x]"
	for i := 1; i < 6; i++ {
		bomb += fmt.Sprintf(", &a%d [%s]", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return bomb + "]"
}

var _ = onBothTransports("The limits", func(kind string) {
	It("let a return of 50 MB through, as the first message of a connection", func() {
		slow()
		s := deploy(kind, "")
		minion := s.minion("large")
		Expect(minion.TrySignIn(s.ctx)).To(Succeed())
		Expect(s.deliver(s.ctx, minion, protocol.Return{JID: "large", Return: strings.Repeat("x", 50<<20)})).To(Succeed())
		s.serves()
		s.master.neverGrewBy(600)
	})

	It("let deep returns and large jobs through", func() {
		s := deploy(kind, "")
		Expect(s.deliver(s.ctx, s.healthy[0], protocol.Return{JID: "deep", Return: nested(500)})).To(Succeed())
		var ids []string
		for i := range 5000 {
			ids = append(ids, fmt.Sprint("healthy", i))
		}
		Expect(s.client.Publish(s.ctx, localclient.Job{Target: ids, TargetType: "list", Function: "test.ping"})).To(
			HaveField("Minions", HaveLen(healthyMinions)))
	})

	It("refuse what a stranger sends past them, and say why", func() {
		s := deploy(kind, "")
		refused := func(reason string, message []byte) {
			GinkgoHelper()
			Expect(s.Log()).NotTo(ContainSubstring(reason))
			gather(s.requestPort(), 1).say(s.hello("REQ"), message)
			Eventually(s.Log).Should(ContainSubstring(reason))
		}
		refused("limit 134217728", s.declare(129<<20))
		refused("more than 512 levels", s.frame(clearPing(strings.Repeat("\x91", 600)+"\xc0")))
		refused("a mapping cannot be a key", s.frame(clearPing(strings.Repeat("\x81\x91", 24)+"\xa1a"+strings.Repeat("\xc0", 24))))
		refused("limit of 1024 bytes", s.frame(pack(wire.Envelope{Version: 3, Sealed: []byte("x"), ID: strings.Repeat("\x00", 2000)}.Value())))
		refused("limit of 32 KiB or 1000 values", s.frame(pack(clearCommand("cmd", "ping", "x", make([]any, 1001)))))
		gather(s.requestPort(), 1).say(s.hello("REQ"), s.declare(129<<20)).hungUp()
		gather(s.publishPort(), 1).say(s.hello("SUB"), s.declare(17<<10)).hungUp()
		gather(s.eventsIn(), 1).say(declareFrame(161 << 20)).hungUp()

		Expect(s.ask(clearCommand("cmd", "ping", "x", value.Constant{Value: make([]any, 1001)}))).To(Equal(wire.BadLoad))
		Expect(s.ask(clearCommand("cmd", "_auth", "nonce", strings.Repeat("x", 33<<10)))).To(Equal(wire.BadLoad))
		// Decoded, these would take 50 MB.
		maps := slices.Repeat([]any{value.NewMap()}, 900_000)
		Expect(s.ask(clearCommand("cmd", "publish", "key", "guess", "arg", maps))).To(WithTransform(
			(*value.Map).String, ContainSubstring("AuthenticationError")))
		s.serves()
		s.master.neverGrewBy(25)
	})

	It("refuse a minion's load of too many values before decoding it", func() {
		slow()
		s := deploy(kind, "")
		tooMany := slices.Repeat([]any{value.NewMap()}, wire.MaxSealedValues)
		Expect(s.deliver(s.ctx, s.healthy[0], protocol.Return{JID: "many", Return: tooMany})).To(MatchError(protocol.ErrRefused))
		Expect(s.Log()).To(ContainSubstring("values, limit 16777216"))
		s.serves()
		s.master.neverGrewBy(250)
	})

	It("cap the memory of all strangers together, and still let a minion's 50 MB through", func() {
		slow()
		s := deploy(kind, "")
		minion := s.minion("large")
		Expect(minion.TrySignIn(s.ctx)).To(Succeed())
		// Between them they offer 4 GB, and none finishes its message.
		strangers := gather(s.requestPort(), crowdSize).say(s.hello("REQ"), s.declare(4<<20), make([]byte, 4<<20-1))
		Eventually(s.Log).Should(ContainSubstring("too many large messages"))
		s.serves()
		s.master.neverGrewBy(500)
		Expect(s.deliver(s.ctx, minion, protocol.Return{JID: "large", Return: strings.Repeat("x", 50<<20)})).To(Succeed())
		s.master.neverGrewBy(1000)
		s.recovers(strangers)
	})

	It("cap the memory of strangers that finish messages of the largest size", func() {
		slow()
		s := deploy(kind, "")
		forged := s.frame(pack(wire.Envelope{Version: 3, ID: "healthy0", Sealed: make([]byte, 127<<20)}.Value()))
		strangers := gather(s.requestPort(), 8).say(s.hello("REQ"), forged)
		s.serves()
		strangers.writers.Wait()
		s.master.neverGrewBy(700)
		s.recovers(strangers)
	})

	It("make a fleet's large first messages take turns, and refuse none", func() {
		slow()
		s := deploy(kind, "")
		result := protocol.Return{JID: "together", Return: strings.Repeat("x", 8<<20)}
		var fleet errgroup.Group
		for i := range 30 {
			minion := s.minion(fmt.Sprint("large", i))
			fleet.Go(func() error { return s.deliver(s.ctx, minion, result) })
		}
		Expect(fleet.Wait()).To(Succeed())
		Expect(s.Log()).NotTo(ContainSubstring("too many large messages"))
	})

	It("stop filing strangers' keys at max_pending_keys, until there is room again", func() {
		s := deploy(kind, "max_pending_keys: 3\nautoreject_file: autoreject")
		Expect(os.WriteFile(s.Config.AutorejectFile, []byte("bad*\n"), 0o600)).To(Succeed())
		for i := range 5 {
			want := protocol.ErrPending
			if i >= 3 {
				want = protocol.ErrFull
			}
			Expect(s.applicant(fmt.Sprint("new", i)).TrySignIn(s.ctx)).To(MatchError(want))
			Expect(s.applicant(fmt.Sprint("bad", i)).TrySignIn(s.ctx)).To(MatchError(protocol.ErrRejected))
		}
		Expect(s.keys().List(keystore.Pending)).To(HaveExactElements("new0", "new1", "new2"))
		Expect(s.keys().List(keystore.Rejected)).To(HaveLen(3))
		Expect(s.Log()).To(ContainSubstring("max_pending_keys"))
		Expect(s.applicant("new0").TrySignIn(s.ctx)).To(MatchError(protocol.ErrPending))
		s.serves()
		Expect(s.keys().Move("new0", keystore.Pending, keystore.Accepted)).To(Succeed())
		Eventually(s.applicant("new4").TrySignIn).WithArguments(s.ctx).Should(MatchError(protocol.ErrPending))
	})

	It("refuse API bodies that are too large, too deep or that expand", func() {
		s := deploy(kind, "").startAPI()
		declared := gather(s.apiPort(), 1).say(postHeader(1 << 30))
		Expect(io.ReadAll(declared.conns[0])).To(And(HavePrefix("HTTP/1.1 413"), ContainSubstring("max_request_body_size, 1048576")))
		undeclared := gather(s.apiPort(), 1).say(
			[]byte("POST /run HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n100001\r\n"), make([]byte, 1<<20+1), []byte("\r\n0\r\n\r\n"))
		Expect(io.ReadAll(undeclared.conns[0])).To(HavePrefix("HTTP/1.1 413"))
		deep := strings.Repeat("[", 600) + strings.Repeat("]", 600)
		Expect(s.post("/run", "application/json", strings.NewReader(deep))).To(MatchRegexp("^400 .*512 levels"))
		Expect(s.post("/run", "text/yaml", strings.NewReader(deep))).To(MatchRegexp("^400 .*200 levels"))
		Expect(s.post("/run", "text/yaml", strings.NewReader(aliasBomb()))).To(MatchRegexp("^400 .*aliases expand past the limit"))
		form := "client=local&tgt=*&fun=test.arg&token=guess" + strings.Repeat("&arg="+url.QueryEscape(aliasBomb()), 10)
		Expect(s.post("/run", "application/x-www-form-urlencoded", strings.NewReader(form))).To(HavePrefix("401"))
		s.serves()
		s.api.neverGrewBy(25)
	})

	It("cap the memory of all API bodies together", func() {
		slow()
		s := deploy(kind, "").startAPI()
		apiClients := gather(s.apiPort(), crowdSize).say(postHeader(1 << 20))
		apiClients.writers.Wait()
		s.serves()
		apiClients.say(bytes.Repeat([]byte(" "), 1<<20-1))
		Expect(s.post("/run", "application/json", strings.NewReader(apiPing+strings.Repeat(" ", 900<<10)))).To(HavePrefix("200"))
		s.api.neverGrewBy(200)
		s.recovers(apiClients)
	})
})
