package config_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

var _ = Describe("A typed option", func() {
	DescribeTable("is reported if it has the wrong type", func(options, message string) {
		Expect(config.NewMaster(fixture.YAMLMap(options))).Error().To(MatchError(ContainSubstring(message)))
	},
		EntryDescription("%s"),
		Entry(nil, "test: 'False'", "option test must be True or False"),
		Entry(nil, "state_verbose: []", "option state_verbose must be True or False"),
		Entry(nil, "jinja_env: {trim_blocks: []}", "trim_blocks must be True or False"),
		Entry(nil, "output_indent: wide", "a number or pretty"),
		Entry(nil, "engines: [{a: 1}]", "the settings of a must be a mapping"),
	)

	It("is on by default where Salt's is, and is text that False unsets", func() {
		cfg := fixture.MasterConfig("color: False\nsaltenv: False\noutput_indent: 0")
		Expect([]bool{cfg.Color.Off, cfg.StripColors.Off}).To(HaveExactElements(true, false))
		Expect(cfg.Saltenv).To(BeEmpty())
		Expect(cfg.OutputIndent.Spaces).To(HaveValue(BeZero()))
	})

	It("can be replaced for one job, which leaves the others and the original alone", func() {
		cfg := fixture.MasterConfig("failhard: True\nstate_top_saltenv: qa\nnodegroups: {a: b}\njinja_env: {trim_blocks: True}")
		job := cfg.JobOptions
		Expect(config.Override(fixture.YAMLMap("{test: True, state_top_saltenv: null, jinja_env: {}}"), &job)).To(Succeed())
		Expect([]any{job.Test, job.FailHard, job.StateTopSaltenv, job.Nodegroups.Len()}).To(HaveExactElements(true, true, "", 1))
		Expect(job.JinjaEnv).To(BeZero())
		Expect([]any{cfg.Test, cfg.StateTopSaltenv, cfg.JinjaEnv.TrimBlocks}).To(HaveExactElements(false, "qa", true))
	})

	It("lists engines however they are written", func() {
		engines := fixture.MasterConfig("engines: [plain, {second: {engine_module: hello, to: world}}]").Engines
		Expect(engines).To(HaveExactElements(HaveField("Module", "plain"), HaveField("Module", "hello")))
		Expect(engines[1].Keywords.String()).To(Equal(`{"to":"world"}`))
		Expect(fixture.MasterConfig("engines: {a: null, b: {}}").Engines).To(HaveLen(2))
	})

	It("gives salt-api, salt-key and salt-syndic their own log files and pidfiles", func() {
		cfg := fixture.Must(config.NewMaster(fixture.YAMLMap("{root_dir: /r, api_logfile: /api.log}")))
		Expect(cfg.ForTool("salt-api")).To(And(HaveField("LogFile", "/r/api.log"), HaveField("PIDFile", "/r/var/run/salt-api.pid")))
		Expect(cfg.ForTool("salt-syndic").PIDFile).To(Equal("/r/var/run/salt-syndic.pid"))
		Expect(cfg.ForTool("salt-key").LogFile).To(Equal("/r/var/log/salt/key"))
		Expect(cfg.ForTool("salt").LogFile).To(Equal("/r/var/log/salt/master"))
	})
})
