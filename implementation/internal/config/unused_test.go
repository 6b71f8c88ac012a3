package config_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

var _ = Describe("A master's configuration", func() {
	It("names the options that have no effect, Salt's tuning among them", func() {
		options := "{pub_hwm: 9, mworker_niceness: 5, state_max_parallel: 2, syndic_jid_forward_cache_hwm: 1, " +
			"max_event_size: 5, worker_pools_enabled: True, verify_env: False}"
		Expect(fixture.Must(config.NewMaster(fixture.YAMLMap(options))).Unimplemented()).To(ConsistOf(fixture.YAMLMap(options).Keys()))
		options = "{worker_threads: 9, worker_pools_enabled: False, enable_fqdns_grains: False, maintenance_interval: 3, " +
			"reactor_refresh_interval: 1, syndic_mode: cluster, return_retry_tries: 1, ipc_write_buffer: dynamic}"
		Expect(fixture.Must(config.NewMaster(fixture.YAMLMap(options))).Unimplemented()).To(BeEmpty())
	})

	It("names a setting that it lacks, but not one that asks for what saltgo does anyway", func() {
		options := "{cache: localfs, pillar_cache_backend: disk, master_stats: False, master_tops: {}, log_granular_levels: {}}"
		Expect(fixture.Must(config.NewMaster(fixture.YAMLMap(options))).Unimplemented()).To(BeEmpty())
		options = "{cache: consul, pillar_cache_backend: memory, master_stats: True}"
		Expect(fixture.Must(config.NewMaster(fixture.YAMLMap(options))).Unimplemented()).To(ConsistOf("cache", "pillar_cache_backend", "master_stats"))
	})

	It("knows an option by its field, whichever part reads it", func() {
		options := "{state_output_terse: True, log_datefmt: '%H', gitfs_privkey: /k, git_pillar_ssl_verify: False, syndic_retries: 1, " +
			"rest_timeout: 9, cmd_whitelist_glob: [ls], ext_job_cache: mysql, include: x, keep_jobs: 1}"
		Expect(fixture.Must(config.NewMaster(fixture.YAMLMap(options))).Unimplemented()).To(BeEmpty())
	})
})
