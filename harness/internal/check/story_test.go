package check_test

import (
	"encoding/json"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// story writes a record of a master and the minions web and db, second by second.
type story struct {
	record.Record
	now, cpu time.Duration
}

func newStory(stepsAndChecks string) *story {
	s := &story{}
	s.Header.Source = "format: 1\nname: s\nnodes: {master: {}, web: {role: minion}, db: {role: minion}}\n" + stepsAndChecks
	parsed, err := catalog.Parse("story", []byte(s.Header.Source), nil)
	Expect(err).NotTo(HaveOccurred())
	watch := &record.Watch{Patterns: map[string]string{}}
	for _, filter := range parsed.Needs.Filters {
		watch.Patterns[filter.Name] = filter.Digest()
	}
	s.add(record.Entry{Watch: watch}, record.Entry{Start: &record.Start{Node: "master"}})
	for _, id := range []string{"web", "db"} {
		s.add(record.Entry{Ready: &record.Ready{Node: id, Minion: id}})
	}
	s.sample(record.Sample{Purpose: record.Baseline})
	return s.pass(1, 0)
}

func (s *story) add(entries ...record.Entry) *story {
	for _, entry := range entries {
		entry.At = s.now
		s.Entries.Add(entry)
	}
	return s
}

func (s *story) sample(sample record.Sample, processes ...record.Process) *story {
	sample.Node, sample.Clock, sample.CPU, sample.Processes = "master", s.now, s.cpu, processes
	return s.add(record.Entry{Sample: &sample})
}

// pass lets seconds go by in which the master uses a share of a core.
func (s *story) pass(seconds int, share float64) *story {
	for range seconds {
		s.now, s.cpu = s.now+time.Second, s.cpu+time.Duration(share*float64(time.Second))
		s.sample(record.Sample{})
	}
	return s
}

func (s *story) publish(jid string, minions ...string) *story {
	return s.add(record.Entry{Event: &record.Event{Tag: "salt/job/" + jid + "/new", JID: jid, Function: "f.f", Target: "*", Expected: minions}})
}

func (s *story) answer(jid, minion, failure string) *story {
	return s.add(record.Entry{Event: &record.Event{Tag: "salt/job/" + jid + "/ret/" + minion, JID: jid, Function: "f.f", Minion: minion, Failure: failure}})
}

func (s *story) cut(effect record.Effect, node string) *story {
	return s.add(record.Entry{Excuse: &record.Excuse{ID: 1, Effect: effect, Nodes: []string{node}, Masters: []string{"master"}, Retries: 10 * time.Second}})
}

func (s *story) heal() *story { return s.add(record.Entry{Excuse: &record.Excuse{ID: 1, End: true}}) }

func (s *story) begin(step string) *story {
	return s.add(record.Entry{Step: &record.Step{Name: step, Exact: true}})
}

func (s *story) end(step string) *story {
	return s.add(record.Entry{Step: &record.Step{Name: step, End: true, Exact: true}})
}

// gave ends a step of one command.
func (s *story) gave(step string, status int, answer string) *story {
	return s.add(record.Entry{Operation: &record.Operation{Step: step, Command: "c", Status: status, Result: json.RawMessage(answer)}}).end(step)
}

func (s *story) verdict(name string) result.Check {
	GinkgoHelper()
	s.pass(20, 0).sample(record.Sample{Purpose: record.Final}).add(record.Entry{End: &record.End{}})
	outcome, err := catalog.Judge(&s.Record)
	Expect(err).NotTo(HaveOccurred())
	return outcome.Checks[slices.IndexFunc(outcome.Checks, func(c result.Check) bool { return c.Name == name })]
}

func says(verdict result.Verdict, message string) OmegaMatcher {
	return And(HaveField("Verdict", verdict), HaveField("Message", ContainSubstring(message)))
}
