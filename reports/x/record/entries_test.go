package record_test

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
)

var _ = Describe("A long record", func() {
	const length = 30_000
	// Each entry's time is its position, and its kind follows from that.
	kindAt := func(position int) record.Kinds {
		if position%9973 == 0 {
			return record.Others
		}
		return []record.Kinds{record.Events, record.Ticks, record.Events, record.Probes, record.Steps}[position%5]
	}
	entryAt := func(position int) record.Entry {
		entry := record.Entry{At: time.Duration(position)}
		switch kindAt(position) {
		case record.Others:
			entry.Gap = &record.Gap{Reason: "two\nlines"}
		case record.Events:
			entry.Event = &record.Event{Tag: fmt.Sprint("salt/job/1/ret/", position)}
		case record.Ticks:
			entry.Sample = &record.Sample{Node: "purpose"}
		case record.Probes:
			entry.Sample = &record.Sample{Purpose: record.Mark}
		default:
			entry.Step = &record.Step{Name: "sample"}
		}
		return entry
	}
	positionsOf := func(entries iter.Seq2[int, record.Entry]) (positions []int) {
		for position, entry := range entries {
			if entry.At != time.Duration(position) {
				Fail(fmt.Sprintf("entry %d was found at %d", entry.At, position))
			}
			positions = append(positions, position)
		}
		return positions
	}
	var file *os.File
	var writer *record.Writer
	write := func(entries int) {
		for range entries {
			writer.Write(entryAt(writer.Entries().End()))
		}
	}
	BeforeEach(func() {
		var err error
		file, err = os.Create(filepath.Join(GinkgoT().TempDir(), "record.jsonl"))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { file.Close() })
		writer, err = record.NewWriter(file, record.Header{})
		Expect(err).NotTo(HaveOccurred())
		write(length)
		Expect(writer.Err()).To(Succeed())
	})

	DescribeTable("gives any stretch in either direction, as it is written and when it is opened again",
		func(kinds record.Kinds, from, to int) {
			opened, err := record.Open(file)
			Expect(err).NotTo(HaveOccurred())
			var want []int
			for position := from; position < min(to, length); position++ {
				if kindAt(position)&kinds != 0 {
					want = append(want, position)
				}
			}
			for _, entries := range []record.Entries{writer.Entries(), opened.Entries} {
				stretch := entries.From(from).Before(to)
				Expect(positionsOf(stretch.Of(kinds))).To(Equal(want))
				backward := positionsOf(stretch.Backward(kinds))
				slices.Reverse(backward)
				Expect(backward).To(Equal(want))
				Expect(entries.Err()).To(Succeed())
			}
		},
		Entry("all", record.Everything, 0, length+1),
		Entry("a rare kind", record.Others, 0, length),
		Entry("one kind of sample", record.Ticks, 7001, 21_002),
		Entry("two kinds", record.Probes|record.Steps, 3, length-1),
		Entry("nothing", record.Everything, 9, 9),
	)

	It("reads back from its file what it was given", func() {
		const odd = "é\u2028\U0001F600 \"\\/<&>\x00\t"
		given := []record.Entry{
			{At: 1<<62 + 1, Event: &record.Event{Tag: odd, Expected: []string{"", odd}}},
			{Operation: &record.Operation{Status: -1, Result: []byte(`{"a":[1.10,null,"\u00e9"]}`), Memory: 1<<64 - 1}},
			{Sample: &record.Sample{Kinds: map[string]int{odd: 1}, Processes: []record.Process{{PID: 1}}}},
			{Watch: &record.Watch{}},
		}
		for _, entry := range given {
			writer.Write(entry)
		}
		write(length)
		var read []record.Entry
		for _, entry := range writer.Entries().From(length).Before(length + len(given)).Of(record.Everything) {
			read = append(read, entry)
		}
		Expect(read).To(Equal(given))
	})

	It("does not keep in memory what it has written", func() {
		objects := func() int {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int(stats.HeapObjects)
		}
		before := objects()
		write(2 * length)
		Expect(objects() - before).To(BeNumerically("<", length/2))
	})

	It("says so when its file can no longer be read", func() {
		Expect(file.Truncate(1000)).To(Succeed())
		entries := writer.Entries()
		positionsOf(entries.Of(record.Events))
		Expect(entries.Err()).To(MatchError(ContainSubstring("cannot read the record back")))
	})

	It("keeps the entries that it could not write", func() {
		Expect(file.Close()).To(Succeed())
		write(length)
		Expect(writer.Err()).To(MatchError(os.ErrClosed))
		Expect(positionsOf(writer.Entries().From(length).Of(record.Everything))).To(HaveLen(length))
	})

	It("opens with Windows line ends and blank lines, and names a line that is broken", func() {
		text, err := os.ReadFile(file.Name())
		Expect(err).NotTo(HaveOccurred())
		opened, err := record.Read(strings.NewReader(strings.ReplaceAll(string(text), "\n", "\r\n\r\n")))
		Expect(err).NotTo(HaveOccurred())
		Expect(positionsOf(opened.Entries.Of(record.Everything))).To(HaveLen(length))
		Expect(record.Read(strings.NewReader(strings.Replace(string(text), `{"at":5,`, `{"at":,`, 1)))).Error().
			To(MatchError(ContainSubstring("line 7 of the record")))
	})
})
