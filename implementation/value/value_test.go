package value_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/value"
)

func TestValue(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Value")
}

var _ = Describe("Map", func() {
	DescribeTable("keeps insertion order through updates and deletions", func(size int) {
		m := value.NewMap()
		var want []any
		for i := size; i > 0; i-- {
			m.Set(fmt.Sprint("k", i), i)
			if i != 2 {
				want = append(want, fmt.Sprint("k", i))
			}
		}
		m.Set("k3", "again")
		Expect(m.Delete("k2")).To(BeTrue())
		Expect(m.Keys()).To(Equal(want))
		Expect([]any{m.At("k3"), m.At("k2"), m.At("k1")}).To(Equal([]any{"again", nil, int64(1)}))
	}, Entry("small", 4), Entry("indexed", 40))

	It("takes 1, 1.0 and true for one key, and bytes for another than text", func() {
		m := value.NewMap(1, "a", 1.0, "b", true, "c", "x", 1, []byte("x"), 2)
		Expect(m.Keys()).To(Equal([]any{int64(1), "x", []byte("x")}))
		Expect(m.At(1)).To(Equal("c"))
	})

	It("clones deeply", func() {
		m := value.NewMap("inner", value.NewMap("a", 1))
		m.Clone().At("inner").(*value.Map).Set("a", 2)
		Expect(m.String()).To(Equal(`{"inner":{"a":1}}`))
	})
})

var _ = Describe("msgpack", func() {
	DescribeTable("writes both profiles and reads the modern one back", func(v any, network, modern string) {
		for profile, want := range map[value.Profile]string{value.Network: network, value.Modern: modern} {
			packed, err := value.Pack(v, profile)
			Expect(err).NotTo(HaveOccurred())
			Expect(hex.EncodeToString(packed)).To(Equal(want))
		}
		packed, _ := hex.DecodeString(modern)
		Expect(value.Unpack(packed)).To(Equal(v))
	},
		Entry("bytes", []byte{0xff, 0}, "a2ff00", "c402ff00"),
		Entry("a negative integer", int64(-200), "d1ff38", "d1ff38"),
		Entry("the largest integer", uint64(math.MaxUint64), "cfffffffffffffffff", "cfffffffffffffffff"),
		Entry("a constant", value.Constant{Name: "A"}, "d64f92a141c0", "d64f92a141c0"),
		Entry("a date", time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC),
			"c7184e32303236303130325430333a30343a30352e303030303036",
			"c7184e32303236303130325430333a30343a30352e303030303036"),
		Entry("keys that are not text", value.NewMap(2, "a", nil, "b"), "8202a161c0a162", "8202a161c0a162"),
	)

	DescribeTable("refuses", func(data []byte, cause string) {
		Expect(value.Unpack(data)).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("text that declares 4 GB", []byte{0xdb, 0xff, 0xff, 0xff, 0xff}, "unexpected EOF"),
		Entry("a list that declares 4 billion items", []byte{0xdd, 0xff, 0xff, 0xff, 0xff}, "unexpected EOF"),
		Entry("endless nesting", bytes.Repeat([]byte{0x91}, 10000), "512 levels"),
		Entry("trailing bytes", []byte{1, 2}, "1 bytes follow"),
	)

	It("refuses to write a cycle or a channel", func() {
		cycle := value.NewMap()
		cycle.Set("self", cycle)
		Expect(value.Pack(cycle, value.Modern)).Error().To(MatchError(ContainSubstring("512 levels")))
		Expect(value.Pack(make(chan int), value.Modern)).Error().To(MatchError(ContainSubstring("chan int")))
	})
})

var _ = Describe("structs", func() {
	type header struct {
		ID string `salt:"id"`
	}
	type load struct {
		header
		Port uint16     `salt:"port"`
		Args []string   `salt:"arg"`
		Out  string     `salt:"out,omitempty"`
		Rest *value.Map `salt:",rest"`
	}

	It("become maps in field order, with empty lists and without empty options", func() {
		converted := value.From(load{header: header{"web"}, Port: 7, Rest: value.NewMap("x", 1)})
		Expect(fmt.Sprint(converted)).To(Equal(`{"id":"web","port":7,"arg":[],"x":1}`))
	})

	It("keep their defaults and collect unknown keys", func() {
		got := load{Port: 4506}
		Expect(value.Decode(value.NewMap("id", []byte("web"), "port", nil, "x", 1), &got)).To(Succeed())
		Expect(got).To(Equal(load{header: header{"web"}, Port: 4506, Rest: got.Rest}))
		Expect(got.Rest.String()).To(Equal(`{"x":1}`))
	})

	It("name the key at fault", func() {
		Expect(value.Decode(value.NewMap("port", 70000), &load{})).To(MatchError("port: 70000 is out of range"))
		Expect(value.Decode(value.NewMap("arg", []any{"a", 1}), &load{})).
			To(MatchError("arg: item 2: expected text, got an integer"))
	})
})

var _ = Describe("JSON", func() {
	It("keeps order and the kind of each number", func() {
		const text = `{"z":1,"a":[1.0,null,{}],"m":"x,"}`
		parsed, err := value.ParseJSON([]byte(text))
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Marshal(parsed)).To(BeEquivalentTo(text))
	})

	DescribeTable("refuses", func(text string) {
		Expect(value.ParseJSON([]byte(text))).Error().To(MatchError(ContainSubstring("malformed JSON")))
	}, Entry(nil, `{"a":}`), Entry(nil, `{"a"}`), Entry(nil, `[1`), Entry(nil, `1 2`), Entry(nil, ``))
})
