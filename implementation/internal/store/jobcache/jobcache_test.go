package jobcache_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
)

var _ = Describe("The job cache", func() {
	const jid = "20260102030405000006"
	var dir string
	open := func() *jobcache.Cache { return jobcache.Open(dir, "sha256") }
	save := func(cache *jobcache.Cache, minions ...string) {
		GinkgoHelper()
		for _, id := range minions {
			Expect(cache.SaveReturn(jid, jobcache.Return{Minion: id, Value: "from " + id, Out: "txt"}, nil)).To(Succeed())
		}
	}
	stored := func() (minions []string) {
		for _, answer := range fixture.Must(open().Returns(jid)) {
			Expect(answer.Value).To(Equal("from " + answer.Minion))
			minions = append(minions, answer.Minion)
		}
		return minions
	}
	journal := func() string { return fixture.Must(filepath.Glob(dir + "/jobs/*/*/.returns"))[0] }
	BeforeEach(func() { dir = fixture.TempDir() })

	It("keeps one of each of many concurrent returns", func() {
		cache := open()
		var writers sync.WaitGroup
		for i := range 200 {
			writers.Go(func() {
				defer GinkgoRecover()
				save(cache, fmt.Sprint("m", i/2))
			})
		}
		writers.Wait()
		Expect(stored()).To(HaveLen(100))
	})

	It("carries on after a write that was cut at any byte", func() {
		save(open(), "a")
		first := len(fixture.Must(os.ReadFile(journal())))
		save(open(), "b")
		whole := fixture.Must(os.ReadFile(journal()))
		for cut := range len(whole) {
			Expect(os.WriteFile(journal(), whole[:cut], 0o644)).To(Succeed())
			save(open(), "c")
			want := []string{"a", "c"}
			if cut < first {
				want = want[1:]
			}
			Expect(stored()).To(Equal(want), "cut at %d", cut)
		}
	})

	It("loses only the record that is damaged", func() {
		save(open(), "a")
		start := len(fixture.Must(os.ReadFile(journal())))
		save(open(), "b")
		end := len(fixture.Must(os.ReadFile(journal())))
		save(open(), "c")
		whole := fixture.Must(os.ReadFile(journal()))
		for at := start; at < end; at++ {
			damaged := bytes.Clone(whole)
			damaged[at] ^= 0x40
			Expect(os.WriteFile(journal(), damaged, 0o644)).To(Succeed())
			Expect(stored()).To(HaveExactElements("a", "c"), "byte %d", at)
		}
	})

	It("exports to Salt's files and reads them back", func() {
		save(open(), "a", "b")
		Expect(open().Export(jid)).To(Equal(2))
		Expect(os.Remove(journal())).To(Succeed())
		Expect(stored()).To(HaveExactElements("a", "b"))
		Expect(fixture.Must(open().Returns(jid))[0].Out).To(Equal("txt"))
	})

	It("expires old jobs only, and takes a late return afterwards", func() {
		cache := open()
		save(cache, "a")
		Expect(cache.Expire(time.Now().Add(-time.Hour))).To(Equal(0))
		Expect(cache.Expire(time.Now().Add(time.Hour))).To(Equal(1))
		save(cache, "b")
		Expect(stored()).To(HaveExactElements("b"))
	})
})
