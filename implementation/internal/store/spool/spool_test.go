package spool_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/store/spool"
)

func TestSpool(t *testing.T) { fixture.RunSuite(t, "Spool") }

var _ = Describe("A queue", func() {
	var dir string
	BeforeEach(func() { dir = fixture.TempDir() })
	open := func(limit int64) *spool.Queue {
		q := fixture.Must(spool.Open(dir, limit))
		DeferCleanup(q.Close)
		return q
	}
	add := func(q *spool.Queue, texts ...string) {
		for _, text := range texts {
			fixture.Must(q.Append([]byte(text)))
		}
	}
	take := func(q *spool.Queue, count int) (texts []string) {
		for len(texts) < count {
			records := fixture.Must(q.Peek(min(count-len(texts), 100)))
			if len(records) == 0 {
				break
			}
			for _, record := range records {
				texts = append(texts, string(record.Data))
			}
			Expect(q.Commit(records[len(records)-1].End)).To(Succeed())
		}
		return texts
	}
	files := func() []string { return fixture.Must(filepath.Glob(dir + "/*.queue")) }

	It("keeps what was not committed over a restart, and loses only a record that is unfinished or damaged", func() {
		first := open(1 << 20)
		add(first, "taken", "kept", "damaged", "after", "unfinished")
		Expect(take(first, 1)).To(Equal([]string{"taken"}))
		content := bytes.Replace(fixture.Must(os.ReadFile(files()[0])), []byte("damaged"), []byte("DAMAGED"), 1)
		Expect(os.WriteFile(files()[0], content[:len(content)-1], 0o600)).To(Succeed())
		Expect(spool.Drop(dir, []byte("dropped"))).To(Succeed())
		second := open(1 << 20)
		add(second, "new")
		Expect(second.Adopt()).To(Succeed())
		Expect(take(second, 10)).To(Equal([]string{"kept", "after", "new", "dropped"}))
		Expect(second.Backlog()).To(BeZero())
		Expect(take(open(1<<20), 10)).To(BeEmpty())
	})

	It("refuses records while it is full", func() {
		q := open(100)
		add(q, strings.Repeat("x", 100))
		Expect(q.Append([]byte("y"))).Error().To(MatchError(spool.ErrFull))
		take(q, 1)
		add(q, "y")
	})

	It("hands on each record of many writers once, and frees their files", func() {
		q, padding := open(1<<30), strings.Repeat("x", 10_000)
		var writers sync.WaitGroup
		for writer := range 4 {
			writers.Go(func() {
				defer GinkgoRecover()
				for i := range 300 {
					add(q, fmt.Sprint(writer, i, padding))
				}
			})
		}
		var got []string
		Eventually(func() int { got = append(got, take(q, 2000)...); return len(got) }, time.Minute).Should(Equal(1200))
		writers.Wait()
		Expect(take(q, 1)).To(BeEmpty())
		Expect(slices.Compact(slices.Sorted(slices.Values(got)))).To(HaveLen(1200))
		Expect(len(files())).To(BeNumerically("<=", 1))
	})
})
