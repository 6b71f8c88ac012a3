package minion_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("A minion's options", func() {
	load := func(options string) (*config.Minion, error) {
		return config.NewMinion(yamlMap("id: m\nmaster: 127.0.0.1\n" + options))
	}

	DescribeTable("stop the start if they cannot be kept to", func(name, setting string) {
		_, err := load("file_client: local\n" + name + ": " + setting)
		Expect(err).To(MatchError(ContainSubstring("option " + name)))
	},
		EntryDescription("%s: %s"),
		Entry(nil, "providers", "{service: runit}"), Entry(nil, "disable_renders", "[jinja]"), Entry(nil, "disable_matchers", "[pcre_match]"),
		Entry(nil, "disable_grains", "[core]"), Entry(nil, "disable_utils", "[x]"), Entry(nil, "master_tops", "{reclass: {}}"),
		Entry(nil, "fileserver_backend", "[roots, s3fs]"), Entry(nil, "return_retry_tries", "0"), Entry(nil, "ipc_write_buffer", "-1"),
	)

	It("are named if they are Salt's and have no effect", func() {
		unused := "master_tries: 3\ntcp_keepalive: false\nstate_max_parallel: 2\nstate_aggregate: true\nmax_event_size: 9\ndisable_sdbs: [env]"
		Expect(must(load(unused + "\nmy_own: 1")).Unimplemented()).To(ConsistOf(yamlMap(unused).Keys()))
		Expect(must(load("master_tries: -1\nauth_safemode: true\ngrains_cache: false\nproviders: {}\nreturn_retry_timer: 2\n" +
			"random_reauth_delay: 1\nrenderer_blacklist: [py]\nengines_dirs: [/e]")).Unimplemented()).To(BeEmpty())
	})

	It("are named by the daemon and by salt-call", func() {
		const warning = "These options are not implemented by saltgo and have no effect: grains_cache\n"
		web := startMaster(salttest.Go(), "").AddMinion(salttest.Go(), "web", "grains_cache: true").Start()
		Expect(web.Log()).To(ContainSubstring(warning))
		Expect(web.Run("salt-call", "--local", "test.ping")).To(And(HaveField("Status", 0), HaveField("Stderr", HaveSuffix(warning))))
	})

	DescribeTable("turn a module off by its file in Salt", func(options, name string, available bool) {
		Expect(newLocal(options).Env().Functions().Has(name)).To(Equal(available))
	},
		EntryDescription("%s: %s"),
		Entry(nil, "disable_modules: [useradd]", "user.add", false), Entry(nil, "disable_modules: [systemd_service]", "service.start", false),
		Entry(nil, "disable_modules: [aptpkg, yumpkg]", "pkg.install", false), Entry(nil, "disable_modules: [zypperpkg]", "pkg.install", true),
		Entry(nil, "whitelist_modules: [cmdmod]", "cmd.run", false), Entry(nil, "whitelist_modules: [cmd]", "cmd.run", true),
	)

	It("keep a forbidden command's line out of the log, but not from its caller", func() {
		site := startMaster(salttest.Go(), "")
		web := site.AddMinion(salttest.Go(), "web", "cmd_blacklist_glob: ['rm *']").Start()
		Expect(site.call("web", "cmd.run", "rm hunter2")).To(ContainSubstring("rm hunter2"))
		Expect(site.call("web", "cmd.run", "/no/such hunter2", "python_shell=False")).To(ContainSubstring("/no/such hunter2"))
		Expect(web.Log()).To(And(ContainSubstring("not permitted"), ContainSubstring("/no/such"), Not(ContainSubstring("hunter2"))))
	})

	It("turn off built-in grains and beacons", func() {
		l := newLocal("disable_grains: [minion_process]\ndisable_beacons: [load]")
		Expect(l.Env().Grains().Keys()).To(And(ContainElement("os"), Not(ContainElement("pid"))))
		_, manager := l.Env().Beacons()
		Expect(manager.Available()).To(And(ContainElement("memusage"), Not(ContainElement("load"))))
		Expect(manager.Validate(GinkgoT().Context(), "mine", []any{value.NewMap("beacon_module", "load")})).To(MatchError(ContainSubstring("disables it")))
	})

	DescribeTable("keep a Python file from being imported", func(kind, folders string) {
		needPython()
		dir := GinkgoT().TempDir()
		for _, name := range []string{"banned", "allowed"} {
			write(filepath.Join(dir, name+".py"), "open(__file__ + '.imported', 'w').close()\n__virtualname__ = 'other'\n")
		}
		newLocal("disable_" + kind + ": [banned]\n" + folders + ": [" + dir + "]").Env().Extensions(kind)
		Expect(os.ReadDir(dir)).To(HaveLen(3))
		Expect(dir + "/allowed.py.imported").To(BeAnExistingFile())
	},
		EntryDescription("%s from %s"),
		Entry(nil, "modules", "module_dirs"), Entry(nil, "states", "states_dirs"), Entry(nil, "grains", "grains_dirs"),
		Entry(nil, "returners", "returner_dirs"), Entry(nil, "beacons", "beacons_dirs"), Entry(nil, "engines", "engines_dirs"),
	)
})

var _ = DescribeTable("The minion's configuration refuses", func(options, want string) {
	_, err := config.NewMinion(yamlMap("id: a\n" + options))
	Expect(err).To(MatchError(ContainSubstring(want)))
},
	Entry("a port that is no number", "master: 'host:x'", "neither a host nor host:port"),
	Entry("no master", "master: []", "option master is empty"),
	Entry("an unknown master_type", "master_type: func", `"func" is not available`),
	Entry("a protection that it lacks", "sudo_user: ann", "sudo_user is not available"),
	Entry("a wrong type", "process_count_max: many", "process_count_max must be a number"),
)
