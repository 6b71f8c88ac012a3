package record_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
)

func TestRecord(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "record")
}

var _ = Describe("A ledger", func() {
	published := func(bus, jid string, minions ...string) record.Entry {
		return record.Entry{Event: &record.Event{Node: bus, Tag: "salt/job/" + jid + "/new", JID: jid, Expected: minions}}
	}
	returned := func(bus, jid, minion string) record.Entry {
		return record.Entry{Event: &record.Event{Node: bus, Tag: "salt/job/" + jid + "/ret/" + minion, JID: jid, Minion: minion}}
	}
	owed := func(jid, minion, master string) record.Delivery {
		return record.Delivery{JID: jid, Minion: minion, Master: master}
	}
	owedIn := func(ledger *record.Ledger) []record.Delivery {
		return slices.Collect(maps.Keys(maps.Collect(ledger.Owed())))
	}
	begin, end := record.Entry{Excuse: &record.Excuse{}}, record.Entry{Excuse: &record.Excuse{End: true}}
	keep := func(ledger record.Ledger, entries ...record.Entry) *record.Ledger {
		for _, start := range []record.Start{{Node: "top"}, {Node: "low", Above: []string{"top"}}, {Node: "relay", Role: "syndic"}} {
			ledger.Add(record.Entry{Start: &start})
		}
		for _, entry := range entries {
			ledger.Add(entry)
		}
		return &ledger
	}

	DescribeTable("expects a return on each level above a syndic, and none of the syndic",
		func(entries ...record.Entry) {
			ledger := keep(record.Ledger{}, append(entries, returned("low", "1", "a"))...)
			Expect(owedIn(ledger)).To(ConsistOf(owed("1", "a", "low"), owed("1", "a", "top")))
			Expect(ledger.Outstanding()).To(Equal(1))
		},
		Entry("with the upper job recorded first", published("", "1", "relay"), published("low", "1", "a")),
		Entry("with the lower one first", published("low", "1", "a"), published("", "1", "relay", "a")),
	)

	It("does not expect a lower master's own job above it", func() {
		Expect(owedIn(keep(record.Ledger{}, published("low", "1", "a")))).To(ConsistOf(owed("1", "a", "low")))
	})

	It("excuses the jobs under way and those published until the last excuse ends, unless it is strict", func() {
		entries := []record.Entry{
			published("", "over", "a"), returned("", "over", "a"), published("", "under-way", "a"),
			begin, begin, end, published("", "during", "a"), end, published("", "after", "a"),
		}
		lenient := keep(record.Ledger{}, entries...)
		Expect(owedIn(lenient)).To(ConsistOf(owed("over", "a", "top"), owed("after", "a", "top")))
		Expect(lenient.Outstanding()).To(Equal(1))
		Expect(keep(record.Ledger{Strict: true}, entries...).Outstanding()).To(Equal(3))
	})

	It("expects nothing of a stopped minion until it is back", func() {
		ledger := keep(record.Ledger{},
			record.Entry{Exit: &record.Exit{Node: "a", Asked: true}}, published("", "1", "a"),
			record.Entry{Ready: &record.Ready{Node: "a", Minion: "a"}}, published("", "2", "a"))
		Expect(owedIn(ledger)).To(ConsistOf(owed("2", "a", "top")))
	})

	It("tells a lost and a doubled return from hundreds of others, in whatever order they come", func() {
		var ids []string
		var entries []record.Entry
		want := map[record.Delivery]record.Arrivals{}
		for i := range 200 {
			ids = append(ids, fmt.Sprint("m", i))
			if want[owed("1", ids[i], "top")] = record.Once; i != 64 {
				entries = append(entries, returned("", "1", ids[i]))
			}
		}
		want[owed("1", "m64", "top")], want[owed("1", "m63", "top")] = record.Never, record.Repeatedly
		slices.Reverse(entries)
		entries = slices.Insert(entries, 50, published("", "1", ids...), returned("", "1", "m63"), returned("", "1", "unasked"))
		ledger := keep(record.Ledger{}, entries...)
		Expect(maps.Collect(ledger.Owed())).To(Equal(want))
		Expect([]int{ledger.Due(), ledger.Outstanding()}).To(Equal([]int{200, 1}))
	})
})
