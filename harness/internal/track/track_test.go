package track

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

func TestTrack(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Track record")
}

func must[T any](v T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return v
}

func unzip(content []byte) string {
	return string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(content))))))
}

var allBuiltIn = sync.OnceValues(catalog.BuiltIn)

func builtIn(name string) catalog.Entry {
	GinkgoHelper()
	entries := must(allBuiltIn())
	i := slices.IndexFunc(entries, func(e catalog.Entry) bool { return e.Name == name })
	Expect(i).NotTo(BeNumerically("<", 0), "no scenario is named %s", name)
	return entries[i]
}

// withheldIn lists the files whose whole text a record has left out.
func withheldIn(s *scenario.Scenario) (names []string) {
	for name, file := range s.Files {
		if strings.Contains(string(must(json.Marshal(file))), "[withheld]") {
			names = append(names, name)
		}
	}
	return names
}

// whatIsPlayed leaves out what only describes a scenario, and the content of its pillar and of other withheld files.
func whatIsPlayed(s *scenario.Scenario, withheld []string) string {
	played := *s
	played.Summary, played.Tags, played.Upstream = "", nil, scenario.Upstream{}
	for _, files := range played.TreeFiles() {
		for name := range files {
			if strings.HasPrefix(name, "pillar/") || slices.Contains(withheld, name) {
				files[name] = scenario.File{}
			}
		}
	}
	return string(must(played.YAML()))
}

var _ = Describe("A run kept from real Salt", func() {
	for _, file := range must(fs.Glob(fixtures.FS, "records/*/*")) {
		It(file+" has the verdict in its name, and nothing private", func() {
			entry, r := builtIn(path.Base(path.Dir(file))), must(Read(file))
			sighting := must(Judge(entry.Scenario, r))
			Expect(sighting.Version + "." + r.Header.Transport + "." + string(sighting.Verdict) + ".jsonl.gz").To(Equal(path.Base(file)))
			then := must(catalog.Parse(file, []byte(r.Header.Source), r.Header.Params))
			now, withheld := must(entry.Source.Load(r.Header.Params)), withheldIn(then)
			Expect(whatIsPlayed(then, withheld)).To(Equal(whatIsPlayed(now, withheld)), "the scenario has changed since this run; play it again")

			content := must(fixtures.FS.ReadFile(file))
			Expect(len(content)).To(BeNumerically("<", 256<<10))
			text := unzip(content)
			Expect(localFolders.FindString(text)).To(BeEmpty())
			for _, private := range []string{"-----BEGIN", `"log":"`, `"output":"`} {
				Expect(bytes.Contains([]byte(text), []byte(private))).To(BeFalse(), private)
			}
		})
	}
})

var _ = Describe("The track record", func() {
	It("is what docs/track-record.md shows", func() {
		page := string(must(os.ReadFile("../../../docs/track-record.md")))
		Expect(page).To(Equal(must(Page(page))), "run: go run ./harness/internal/track/table")
	})

	It("has a failing run of each bug in the history, and none of an unproven one, which says what was tried", func() {
		for _, entry := range must(catalog.Select([]string{"@history", "@unproven"})) {
			Expect(entry.Upstream.Fails).NotTo(BeEmpty(), entry.Name)
			failed := standing{entry.Scenario, must(Of(entry.Scenario))}.seenFailing()
			Expect(slices.Contains(entry.Tags, "history")).To(Equal(failed), entry.Name)
			Expect(slices.Contains(entry.Tags, "unproven") && entry.Upstream.Tried != "").To(Equal(!failed), entry.Name)
		}
	})

	It("needs no script to get round the language", func() {
		for _, entry := range must(allBuiltIn()) {
			Expect(entry.NodesWith(scenario.DaemonRoles...)).To(HaveEach(HaveField("Setup", "")), entry.Name)
			Expect(entry.AllSteps()).NotTo(ContainElement(HaveField("Action.About().Name", "shell")), entry.Name)
		}
	})

	It("has a failing run of each fault that exploring found", func() {
		for _, entry := range must(catalog.Select([]string{"@found"})) {
			Expect(standing{entry.Scenario, must(Of(entry.Scenario))}.seenFailing()).To(BeTrue(), entry.Name)
		}
	})

	DescribeTable("counts a pass as one with the fix", func(version, fixed string, want bool) {
		Expect(hasFix(version, fixed)).To(Equal(want))
	},
		Entry("on the fixed release", "3006.5", "3006.5", true),
		Entry("on a later one", "3006.24", "3006.5", true),
		Entry("on the fixing commit", "3008.2+9.gcaf7757572", "caf7757572", true),
		Entry("not on an earlier release", "2017.7.5", "2017.7.6", false),
		Entry("not in another series", "3007.8", "3006.5", false),
		Entry("not on another commit", "3008.2+1.gb5efe1f9a9", "caf7757572", false),
		Entry("not if there is no fix", "3008.2+1.gb5efe1f9a9", "", false),
	)
})

var _ = Describe("Keeping a run", func() {
	var s *scenario.Scenario
	var passing, failing *record.Record
	BeforeEach(func() {
		s = must(builtIn("dead-minions-reported-up").Source.Load(nil))
		passing = must(Read("records/dead-minions-reported-up/3008.2.zeromq.pass.jsonl.gz"))
		failing = must(Read("records/dead-minions-reported-up/3008.1.zeromq.fail.jsonl.gz"))
	})
	insert := func(r *record.Record, entry record.Entry) {
		var entries record.Entries
		for _, earlier := range r.Entries.Before(r.Entries.End() - 1).Of(record.Everything) {
			entries.Add(earlier)
		}
		entries.Add(entry, r.Entries.Last())
		r.Entries = entries
	}
	crash := record.Entry{Exit: &record.Exit{Node: "master", Code: 1, Log: "secret"}}

	It("does not take another check's failure for the bug, nor hide it", func() {
		insert(passing, crash)
		Expect(Judge(s, passing)).To(And(HaveField("Verdict", result.Pass), HaveField("Others", ContainElement(HaveField("Name", "no-crash")))))
	})

	It("refuses a failure that is not of the named check", func() {
		s.Upstream.Fails = "no-crash"
		Expect(Trim(s, failing)).Error().To(MatchError(ContainSubstring("up-is-who-answered (fail)")))
	})

	It("refuses a run on saltgo", func() {
		passing.Header.Target = "go"
		Expect(Trim(s, passing)).Error().To(MatchError(ContainSubstring("not on a real Salt")))
	})

	It("removes logs, keys, tokens and local paths", func() {
		failing.Header.Target = "/home/secret/bin"
		insert(failing, crash)
		insert(failing, record.Entry{Operation: &record.Operation{
			Step: "status", Command: "/opt/secret/bin/salt -c /tmp/secret/etc", Output: "secret",
			Result: json.RawMessage(`{"token":"secret","pub":"-----BEGIN PUBLIC KEY-----\nsecret\n-----END PUBLIC KEY-----",` +
				`"trace":"a\n/root/secret/x.py","url":"file:///tmp/secret/remote","tag":"app/work/done"}`),
		}})
		name, content, err := Trim(s, failing)
		Expect(name, err).To(Equal("dead-minions-reported-up/3008.1.zeromq.fail.jsonl.gz"))
		Expect(unzip(content)).To(And(Not(ContainSubstring("secret")), ContainSubstring(".../salt -c .../etc"), ContainSubstring("app/work/done")))
	})
})
