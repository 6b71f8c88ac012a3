package pillar_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/events"
)

func TestPillar(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Learning pillar")
}

func pack(data any) []byte {
	packed, err := value.Pack(data, value.Modern)
	Expect(err).NotTo(HaveOccurred())
	return packed
}

var _ = Describe("A learner", func() {
	var learner *pillar.Learner
	BeforeEach(func() { learner = &pillar.Learner{} })

	Describe("that watches a cache", func() {
		var store func(path string, content []byte)
		BeforeEach(func() {
			ctx, stop := context.WithCancel(context.Background())
			DeferCleanup(stop)
			root := GinkgoT().TempDir()
			cache := filepath.Join(root, "master", "cache")
			watcher, err := pillar.Watch(ctx, pillar.Cache{Root: root, Dir: cache, Virtual: []string{"sim-"}}, learner)
			Expect(err).NotTo(HaveOccurred())
			store = func(path string, content []byte) {
				path = filepath.Join(cache, path)
				Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
				Expect(os.WriteFile(path+".tmp", content, 0o600)).To(Succeed())
				Expect(os.Rename(path+".tmp", path)).To(Succeed())
				watcher.CatchUp()
			}
		})

		It("has each version of each real minion's pillar, in either layout", func() {
			for _, text := range []string{"first", "second"} {
				store("minions/web-1/data.p", pack(value.NewMap("grains", value.NewMap("os", "Debian"), "pillar", value.NewMap("a", text))))
			}
			store("pillar/web-2:dev.p", pack(value.NewMap("a", []any{int64(4821), true})))
			store("pillar/sim-00001.p", pack(value.NewMap("a", "virtual")))
			store("grains/web-2.p", pack(value.NewMap("os", "Debian")))
			found := learner.Findings()
			Expect(found.Values).To(Equal([]string{"first", "second", "4821"}))
			Expect(found.Cached).To(Equal([]string{"web-1", "web-2"}))
			Expect(found.Doubt + found.Lost).To(BeEmpty())
		})

		It("doubts a file that it cannot read", func() {
			store("pillar/web-1.p", pack(value.NewMap()))
			store("pillar/web-1.p", []byte("\xc1"))
			Expect(learner.Findings().Doubt).To(ContainSubstring("web-1 could not be read"))
		})
	})

	DescribeTable("reads a pillar argument", func(argument any) {
		learner.Event(events.Packed{Tag: "salt/job/1/new", Data: pack(value.NewMap("fun", "state.apply", "arg", []any{"app", argument}))})
		Expect(learner.Findings().Given).To(Equal([]string{"x}y"}))
	},
		Entry("as a keyword", value.NewMap("__kwarg__", true, "pillar", value.NewMap("a", "x}y"))),
		Entry("as a word", `pillar={"a": {"b": "x}y"}}`),
		Entry("in a shell's quotes", `salt-call state.apply pillar="{\"a\": \"x}y\"}" test=True`),
	)

	DescribeTable("knows that it lacks values", func(compiled *value.Map, why string) {
		learner.Compiled(compiled)
		Expect(learner.Findings().Lost).To(ContainSubstring(why))
	},
		Entry(nil, value.NewMap("_errors", []any{"Rendering SLS 'a' failed"}), "failed to render"),
		Entry(nil, value.NewMap("a", "-----BEGIN PGP MESSAGE-----\n..."), "encrypted"),
	)
})
