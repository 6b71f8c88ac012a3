package master_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/master/runners"
	"github.com/saltsim/saltsim/implementation/internal/master/runners/orchestrate"
	"github.com/saltsim/saltsim/implementation/internal/master/wheel"
	"github.com/saltsim/saltsim/implementation/internal/spec/conformance"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

const runnerCases, wheelCases = "runners/testdata/*.txtar", "wheel/testdata/*.txtar"

var _ = conformance.Cases(runnerCases, wheelCases)

// streamRunner takes ten seconds to answer, so the spec below stops it in place of a case.
const streamRunner = "test.stream"

var _ = Describe("The runners, wheel functions and salt states", func() {
	var settings *config.Master
	BeforeEach(func() { settings = salttest.NewMaster(salttest.Go(), "").Config })
	drop := func(context.Context, string, *value.Map) error { return nil }

	It("are each called by a case", func() {
		set := runners.New(settings, runners.Options{Fire: drop})
		defer set.Close()
		var names []string
		for name := range set.Docs(context.Background(), "").All() {
			names = append(names, name.(string))
		}
		called := conformance.CalledBy(runnerCases, wheelCases)
		Expect(names).To(ContainElement(streamRunner))
		Expect(conformance.Missing(names, append(called.Runners, streamRunner))).To(BeEmpty(), "add each to a runners section")
		Expect(conformance.Missing(wheel.New(settings, drop).Names(), called.Wheel)).To(BeEmpty(), "add each to a wheel section")
		names = nil
		for _, state := range (orchestrate.Master{}).States() {
			names = append(names, state.Name)
		}
		Expect(conformance.Missing(names, called.States)).To(BeEmpty(), "add a salt-run of state.orchestrate_single for each")
	})

	It("report progress with "+streamRunner, func() {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		var progress *value.Map
		set := runners.New(settings, runners.Options{Fire: drop, Progress: func(data *value.Map) {
			progress = data
			cancel()
		}})
		defer set.Close()
		Expect(set.Run(ctx, masterjob.Call{Function: streamRunner}).Err).To(MatchError(context.Canceled))
		Expect(progress.At("message")).To(Equal("Runner is 1% done"))
	})
})
