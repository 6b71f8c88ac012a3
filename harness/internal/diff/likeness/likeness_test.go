package likeness

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/implementation/value"
)

func TestLikeness(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Likeness")
}

func member(id string, grains ...any) own.Member {
	return own.Member{ID: id, Grains: value.NewMap(append([]any{"id", id, "os", "Debian"}, grains...)...)}
}

var _ = DescribeTable("Two minions", func(name, text string, a, b own.Member, alike bool) {
	reading := Read(map[string]string{name: text}, func(name string) bool { return name == "top.sls" }, "", []string{"parameters/id/web09.yaml"})
	Expect(reading.Key(a) == reading.Key(b) && !reading.TopTemplated).To(Equal(alike))
},
	Entry("are alike to a glob that takes both", "top.sls", "base: {'web*': [a]}", member("web01"), member("web02"), true),
	Entry("are alike but for a grain that nothing reads", "a.sls", "a: test.nop", member("w1", "rack", int64(1)), member("w2", "rack", int64(2)), true),
	Entry("are alike where their ids are only printed", "a.sls", "{{ grains.id }}", member("web01"), member("web02"), true),
	Entry("differ by a glob", "top.sls", "base:\n  'web0[2-5]': [a]", member("web01"), member("web02"), false),
	Entry("differ by a glob in flow style", "top.sls", "base: {'*2': [a]}", member("web01"), member("web02"), false),
	Entry("differ by a regular expression", "top.sls", "base:\n  '^web\\d*[13579]$':\n  - match: pcre", member("web01"), member("web02"), false),
	Entry("differ by a compound target", "top.sls", "base:\n  'G@os:Debian and not E@(x|w.*2)': [a]", member("web01"), member("web02"), false),
	Entry("differ by a network", "top.sls", "base:\n  'S@10.0.1.0/24': [a]", member("w1", "ipv4", []any{"10.0.1.5"}), member("w2", "ipv4", []any{"10.0.2.5"}), false),
	Entry("differ by a grain that a state reads", "a.sls", "{{ grains.rack }}", member("w1", "rack", int64(1)), member("w2", "rack", "1"), false),
	Entry("differ by their platform, which Salt reads", "a.sls", "a: test.nop", member("w1", "init", "systemd"), member("w2", "init", "runit"), false),
	Entry("differ where a state asks for an id", "a.sls", "{% if grains['id'].endswith('01') %}", member("web01"), member("web02"), false),
	Entry("differ where a file has the name of one", "a.sls", "a: test.nop", member("web08"), member("web09"), false),
	Entry("differ where the top file computes with ids", "top.sls", "{{ grains.id[-1] | int % 2 }}", member("web01"), member("web03"), false),
)

var _ = It("takes a minion's own names out of a text, and no other's", func() {
	Expect(Anonymous(member("web1.example.com"), "web1.example.com web1 web10")).To(Equal("\x00 \x00 web10"))
})
