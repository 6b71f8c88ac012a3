package fuzz_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

// TestProperties draws the same cases on every run, unless -rapid.seed chooses others.
func TestProperties(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		check(t, flag.Set("rapid.seed", "1"))
	}
	check(t, flag.Set("rapid.nofailfile", "true"))
	RegisterFailHandler(Fail)
	RunSpecs(t, "Properties")
}

func always(text string, property func(*rapid.T, Gomega)) {
	It(text, Offset(1), func() { rapid.Check(GinkgoT(), func(t *rapid.T) { property(t, NewWithT(t)) }) })
}

var anyText = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
	"", "yes", "No", "null", "~", "0777", "1e3", "1_000", "1:30", "2026-01-02", "<<", "=", "- a", "a: b", " a", "a #b", "a\n", "\n\na\n b",
}))

// values draws nested data whose leaves are what JSON has, or one of extra.
func values(depth int, extra ...*rapid.Generator[any]) *rapid.Generator[any] {
	leaves := rapid.OneOf(append(extra, rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(),
		rapid.Float64Range(-1e300, 1e300).AsAny(), anyText.AsAny())...)
	if depth == 0 {
		return leaves
	}
	inner := values(depth-1, extra...)
	return rapid.OneOf(leaves, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.Custom(func(t *rapid.T) any {
		m := value.NewMap()
		for _, key := range rapid.SliceOfN(anyText, 0, 20).Draw(t, "keys") {
			m.Set(key, inner.Draw(t, "value"))
		}
		return m
	}))
}

func sameAs(want any) OmegaMatcher { return WithTransform(pyval.Repr, Equal(pyval.Repr(want))) }

// pieces hands a stream over in reads of the given sizes, in turn.
type pieces struct {
	io.Reader
	sizes []int
	turn  int
}

func (p *pieces) Read(b []byte) (int, error) {
	p.turn++
	return p.Reader.Read(b[:min(len(b), p.sizes[p.turn%len(p.sizes)])])
}

// formula draws a compound target, and whether web1 is in it.
func formula(t *rapid.T, depth int) (string, bool) {
	form := rapid.IntRange(0, 3).Draw(t, "form")
	if depth == 0 || form == 0 {
		if rapid.Bool().Draw(t, "true") {
			return rapid.SampledFrom([]string{"web*", "L@a,web1", "E@w.b", "G@os:Deb*", "I@key:secret", "S@10.0.0.0/8", "N@both"}).Draw(t, "term"), true
		}
		return rapid.SampledFrom([]string{"db?", "L@web", "E@eb1", "G@os:Arch", "J@key:x", "S@10.1.2.4", "N@none"}).Draw(t, "term"), false
	}
	a, inA := formula(t, depth-1)
	if form == 1 {
		return "not " + a, !inA
	}
	b, inB := formula(t, depth-1)
	if form == 2 {
		return "( " + a + " not " + b + " )", inA && !inB
	}
	c, inC := formula(t, depth-1)
	return "( " + a + " or " + b + " and " + c + " )", inA || inB && inC
}

var _ = Describe("For any input", func() {
	always("a value survives msgpack", func(t *rapid.T, g Gomega) {
		date := rapid.Map(rapid.Int64Range(0, 4e15), func(n int64) any { return time.UnixMicro(n).UTC() })
		v := values(2, date, rapid.SliceOf(rapid.Byte()).AsAny(), rapid.Uint64Min(1<<63).AsAny()).Draw(t, "v")
		packed, err := value.Pack(v, value.Modern)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(value.Unpack(packed)).To(sameAs(v))
		g.Expect(value.Unpack(packed[:rapid.IntRange(0, len(packed)-1).Draw(t, "cut")])).Error().To(HaveOccurred())
	})

	always("a value survives sealing, JSON and both layouts of YAML", func(t *rapid.T, g Gomega) {
		v, key := value.NewMap("v", values(2).Draw(t, "v")), wire.NewCrypticle()
		sealed, err := key.Seal(v, "")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(key.OpenLoad(sealed)).To(sameAs(v))
		g.Expect(value.ParseJSON([]byte(v.String()))).To(sameAs(v))
		for _, flow := range []bool{false, true} {
			text := yamldoc.Dump(v, yamldoc.DumpOptions{Layout: yamldoc.LayoutFor(flow)})
			g.Expect(yamldoc.Load([]byte(text), "dumped")).To(sameAs(v), text)
		}
	})

	always("messages arrive whole and in order, however the network cuts them", func(t *rapid.T, g Gomega) {
		overZeroMQ, overTCP := []byte(ready), []byte(nil)
		var wantZeroMQ, wantTCP []message
		size := rapid.OneOf(rapid.IntRange(0, 300), rapid.IntRange(1000, 1050), rapid.IntRange(16<<10-20, 70<<10))
		for i, n := range rapid.SliceOfN(size, 1, 4).Draw(t, "sizes") {
			body, err := value.Pack(bytes.Repeat([]byte{byte(i)}, n), value.Modern)
			g.Expect(err).NotTo(HaveOccurred())
			head := tcp.RequestHead(uint64(i))
			overZeroMQ = append(append(overZeroMQ, zeromq.Encode(zeromq.DirectRoute, body)...), zeromq.Ping...)
			overTCP = append(overTCP, tcp.Encode(head, body)...)
			wantZeroMQ, wantTCP = append(wantZeroMQ, message{zeromq.DirectRoute, string(body)}), append(wantTCP, message{head, string(body)})
		}
		cuts := append(rapid.SliceOfN(rapid.IntRange(1, 2000), 1, 5).Draw(t, "cuts"), 1500)
		g.Expect(readZeroMQ(&pieces{Reader: bytes.NewReader(overZeroMQ), sizes: cuts}, 1<<20)).To(Equal(wantZeroMQ))
		g.Expect(readTCP(&pieces{Reader: bytes.NewReader(overTCP), sizes: cuts}, 1<<20)).To(Equal(wantTCP))
	})

	always("a compound target follows Python's precedence", func(t *rapid.T, g Gomega) {
		text, want := formula(t, 4)
		matcher, err := target.Compile(text, "compound", target.Options{Nodegroups: nodegroups})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(matcher.Match("web1", grains, pillar)).To(Equal(want), text)
	})

	always("a glob means what its regular expression does", func(t *rapid.T, g Gomega) {
		glob := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ü", "*", "?", "[ab]", "[!a]"}), 0, 6).Draw(t, "glob"), "")
		name := rapid.StringMatching("[abü]{0,6}").Draw(t, "name")
		expression, err := pyval.Regexp(strings.NewReplacer("*", ".*", "?", ".", "!", "^").Replace(glob)+`\Z`, 0)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(pyval.Fnmatch(name, glob)).To(Equal(expression.Matches(name)))
	})

	always("a crash at any byte of a write costs no earlier return, nor the next", func(t *rapid.T, g Gomega) {
		dir := GinkgoT().TempDir()
		var minions, want []string
		for i, n := range rapid.SliceOfN(rapid.IntRange(0, 200), 1, 4).Draw(t, "lengths") {
			minions = append(minions, fmt.Sprint(i, strings.Repeat("m", n)))
		}
		path, ends := storeReturns(t, dir, minions...)
		cut := rapid.IntRange(0, ends[len(ends)-1]).Draw(t, "cut")
		g.Expect(os.Truncate(path, int64(cut))).To(Succeed())
		for i, end := range ends {
			if end <= cut {
				want = append(want, minions[i])
			}
		}
		storeReturns(t, dir, "next")
		g.Expect(returned(t, dir)).To(Equal(append(want, "next")))
	})
})
