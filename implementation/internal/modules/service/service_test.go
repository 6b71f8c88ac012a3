package service_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("service with the real systemctl, and no systemd running", func() {
	It("enables, disables and masks a unit, and says that it cannot start one", func() {
		m := salttest.NewSandbox(salttest.Go(), "systemctl")
		m.Shell(`printf '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n' |
			tee /usr/lib/systemd/system/sample.service >/usr/lib/systemd/system/other.service`)
		got := m.Apply(`
enable: {service.enabled: [name: sample]}
enabled: {service.enabled: [name: sample]}
enable-other: {service.enabled: [name: other]}
disable: {service.disabled: [name: other]}
mask: {service.masked: [name: other]}
ghost: service.enabled
run: {service.running: [name: sample]}
`)
		Expect(got["enable"]).To(salttest.EndAs(true, "Service sample has been enabled, and is in the desired state", `{"sample": true}`))
		Expect(got["enabled"]).To(salttest.EndAs(true, "Service sample is already enabled, and is in the desired state", `{}`))
		Expect(got["disable"]).To(salttest.EndAs(true, "Service other has been disabled, and is in the desired state", `{"other": true}`))
		Expect(got["mask"]).To(salttest.EndAs(true, "Service other was masked", `{"masked": {"old": false, "new": true}}`))
		Expect(got["ghost"]).To(salttest.FailWith("The named service ghost is not available"))
		Expect(got["run"]).To(salttest.EndAs(true, "Running in OFFLINE mode. Nothing to do", `{}`))
		Expect(m.Shell("systemctl is-enabled sample other || true")).To(Equal("enabled\nmasked\n"))
	})
})

// scriptedSystemctl imitates systemctl from its manual, with a file for each fact about a unit.
const scriptedSystemctl = `#!/bin/sh
cd @/units; for unit; do :; done
case "$1" in
is-system-running) echo running; exit ;;
show) test -e "$unit" && echo LoadState=loaded || echo LoadState=not-found
	test ! -e stale || echo NeedDaemonReload=yes; exit ;;
is-active) exec test -e "$unit.active" ;;
is-enabled) exec test -e "$unit.enabled" ;;
daemon-reload) rm stale ;;
start) test "$unit" != broken.service || { echo "Job for $unit failed." >&2; exit 1; }; touch "$unit.active" ;;
stop) rm "$unit.active" ;;
enable) touch "$unit.enabled" ;;
esac
echo "$*" >>@/log
`

var _ = Describe("service with a scripted systemctl", func() {
	var m *salttest.Machine
	BeforeEach(func() {
		m = salttest.NewMachine(salttest.Go(), "")
		m.Write("bin/systemctl", scriptedSystemctl)
		m.Write("bin/systemd-run", "#!/bin/sh\nshift 3; exec \"$@\"\n")
		for _, name := range []string{"web.service", "broken.service", "stale"} {
			m.Write("units/"+name, "")
		}
	})

	It("starts once, and restarts or reloads when a watched state changes", func() {
		got := m.Apply(`
conf: test.succeed_with_changes
start: {service.running: [name: web, enable: True, watch: [conf]]}
restart: {service.running: [name: web, watch: [conf]]}
reload: {service.running: [name: web, reload: True, watch: [conf]]}
quiet: {service.running: [name: web, enable: True]}
stop: {service.dead: [name: web]}
broken: service.running
ghost: service.running
dead-ghost: {service.dead: [name: ghost]}
`)
		Expect(got["start"]).To(salttest.EndAs(true, "Service web has been enabled, and is running", `{"web": true}`))
		Expect(got["restart"]).To(salttest.EndAs(true, "Service restarted", `{"web": true}`))
		Expect(got["reload"]).To(salttest.EndAs(true, "Service reloaded", `{"web": true}`))
		Expect(got["quiet"]).To(salttest.EndAs(true, "The service web is already running", `{}`))
		Expect(got["stop"]).To(salttest.EndAs(true, "Service web was killed", `{"web": false}`))
		Expect(got["broken"]).To(salttest.FailWith("Job for broken.service failed."))
		Expect(got["ghost"]).To(salttest.FailWith("The named service ghost is not available"))
		Expect(got["dead-ghost"].Result).To(BeTrue())
		Expect(m.Read("log")).To(Equal("daemon-reload\nstart -- web.service\nenable -- web.service\n" +
			"restart -- web.service\nreload -- web.service\nstop -- web.service\n"))
	})

	It("starts nothing in a test run", func() {
		got := m.Apply("web: service.running\nghost: service.running", "test=True")
		Expect(got["web"]).To(salttest.EndAs(nil, "Service web is set to start", `{}`))
		Expect(got["ghost"]).To(salttest.EndAs(nil, ContainSubstring("if created in this state run"), `{}`))
		Expect(m.Path("units/web.service.active")).NotTo(BeAnExistingFile())
	})
})
