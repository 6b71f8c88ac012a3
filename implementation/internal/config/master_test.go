package config_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

var _ = Describe("Configuration", func() {
	load := func(files ...string) (*config.Master, error) {
		return config.LoadMaster(fixture.Tree(fixture.TempDir(), files...) + "/master")
	}

	It("has Salt's defaults without a file", func() {
		cfg := fixture.Must(load())
		Expect(cfg.RetPort).To(Equal(4506))
		Expect(cfg.PKIDir).To(Equal("/etc/salt/pki/master"))
		Expect(cfg.KeepJobs).To(Equal(24 * time.Hour))
	})

	It("lets included files replace the main file's options and merge with each other", func() {
		cfg := fixture.Must(load(
			"master", "\ufefftimeout: 1\r\nret_port: '9'\r\ninclude: extra\r\nnodegroups: {main: a}\r\npeer:\r\n",
			"master.d/a.conf", "timeout: 2\nnodegroups: {one: a}\nreactor: [{x: y}]",
			"master.d/b.conf", "nodegroups: {two: b}\nreactor: [{z: y}]",
			"master.d/.b.conf", "]",
			"extra", "timeout: 2.5",
		))
		Expect(cfg.Timeout).To(Equal(2500 * time.Millisecond))
		Expect(cfg.RetPort).To(Equal(9))
		Expect(cfg.Nodegroups.Keys()).To(HaveExactElements("one", "two"))
		Expect(cfg.Reactor).To(HaveLen(2))
	})

	It("moves paths under root_dir once, and shortens sock_dir as Salt does", func() {
		cfg := fixture.Must(load("master", "root_dir: /r\npki_dir: /r/pki\ncachedir: c\nsock_dir: /a/very/long/path\nlog_file: udp://h"))
		Expect([]string{cfg.PKIDir, cfg.CacheDir, cfg.SockDir, cfg.LogFile}).
			To(HaveExactElements("/r/pki", "/r/c", "/r/c/.salt-unix", "udp://h"))
	})

	DescribeTable("keeps jobs as long as Salt does", func(options string, hours int) {
		Expect(fixture.Must(load("master", options)).KeepJobs).To(Equal(time.Duration(hours) * time.Hour))
	},
		EntryDescription("%q: %d hours"),
		Entry(nil, "keep_jobs: 168\nkeep_jobs_seconds: 86400", 168), Entry(nil, "keep_jobs: 168\nkeep_jobs_seconds: 3600", 1),
		Entry(nil, "keep_jobs: 0", 0),
	)

	It("reports every option of the wrong type", func() {
		_, err := load("master", "ret_port: many\nauto_accept: 'no'")
		Expect(err).To(MatchError(And(ContainSubstring("ret_port must be a number"), ContainSubstring("auto_accept must be True"))))
	})

	It("names an include loop", func() {
		_, err := load("master", "include: a", "a", "include: master")
		Expect(err).To(MatchError(ContainSubstring("include each other")))
	})
})
