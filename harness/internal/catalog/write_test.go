package catalog_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/fault"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/step"
	"github.com/saltsim/saltsim/scenarios/plans"
)

// sameData takes an empty mapping for none, since the writer leaves that out.
func sameData(a, b scenario.Data) bool {
	text := func(data scenario.Data) string { return strings.TrimPrefix(string(data.JSON()), "{}") }
	return text(a) == text(b) || a.Value == nil && text(b) == "" || b.Value == nil && text(a) == ""
}

var _ = Describe("A scenario as a value", func() {
	It("is written as a person would write it", func() {
		ping := &step.Salt{Target: "*", Invocation: step.Invocation{Function: "test.ping"}}
		built := &scenario.Scenario{
			Name: "built", Nodes: map[string]scenario.Node{"master": {}, "minion": {}},
			Steps:  []scenario.Step{{Name: "ping", Action: ping, Faults: []scenario.Fault{&fault.Latency{Delay: 200 * time.Millisecond}}}},
			Checks: []scenario.Check{{Condition: &check.Finishes{OfResults: check.OfResults{OfStep: check.OfStep{Step: "ping"}}}}},
		}
		source, err := catalog.SourceOf(built, "")
		Expect(err).NotTo(HaveOccurred())
		Expect(string(source.Text)).To(Equal(`format: 1
name: built
nodes: {master: {}, minion: {}}
steps:
  - {name: ping, faults: {latency: {delay: 200ms}}, salt: {tgt: '*', fun: test.ping}}
checks:
  - {finishes: {step: ping}}
`))
		Expect(source.Load(nil)).To(HaveField("Needs.Proxies", HaveLen(1)))
	})

	It("reads back the same, for every scenario and plan that there is", func() {
		entries, err := catalog.BuiltIn()
		Expect(err).NotTo(HaveOccurred())
		folders, _ := filepath.Glob("../../cmd/saltsim/testdata/[el][ra]*")
		more, err := catalog.Select(folders)
		Expect(more, err).NotTo(BeEmpty())
		for _, name := range plans.Names() {
			entry, err := catalog.SelectPlan(name)
			Expect(err).NotTo(HaveOccurred())
			entries = append(entries, entry)
		}
		for _, entry := range append(entries, more...) {
			source, err := catalog.SourceOf(entry.Scenario, entry.Source.Dir)
			Expect(err).NotTo(HaveOccurred())
			Expect(source.Load(nil)).To(BeComparableTo(entry.Scenario,
				cmpopts.IgnoreTypes(scenario.Place{}, &scenario.Progress{}), cmpopts.IgnoreFields(scenario.Scenario{}, "Params", "Defects"),
				cmpopts.EquateEmpty(), gocmp.Comparer(sameData), gocmp.Exporter(func(reflect.Type) bool { return true })), "%s", source.Text)
		}
	})
})
