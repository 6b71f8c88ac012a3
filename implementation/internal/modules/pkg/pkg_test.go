package pkg_test

import (
	"fmt"
	"os"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

func newAptSandbox(install salttest.Install) *salttest.Machine {
	GinkgoHelper()
	m := salttest.NewSandbox(install, "apt-get", "dpkg-deb")
	script, err := os.ReadFile("testdata/make-repository.sh")
	Expect(err).NotTo(HaveOccurred())
	m.Write("make-repository.sh", string(script))
	m.Shell("@/make-repository.sh /var/repository; mkdir -p @/salt; cp /var/repository/cc-0.1.deb @/salt")
	return m
}

var _ = salttest.OnBoth("pkg with apt", func(install func() salttest.Install) {
	It("installs, upgrades, holds, removes and purges", func() {
		m := newAptSandbox(install())
		rehearsal := m.Apply("aa: {pkg.installed: [version: 1.0-1]}", "test=True")
		Expect(rehearsal["aa"]).To(salttest.EndAs(nil, "The following packages would be installed/updated: aa", `{"aa": {"old": "", "new": "installed"}}`))

		got := m.Apply(`
pinned: {pkg.installed: [name: aa, version: 1.0-1]}
again: {pkg.installed: [name: aa, version: '1.0*']}
both: {pkg.installed: [pkgs: [aa, bb]]}
bounded: {pkg.installed: [name: aa, version: '1.5*']}
latest: {pkg.latest: [name: aa]}
current: {pkg.latest: [pkgs: [aa, bb]]}
file: {pkg.installed: [sources: [cc: 'salt://cc-0.1.deb']]}
held: {pkg.installed: [name: bb, hold: True]}
removed: {pkg.removed: [name: aa]}
gone: {pkg.removed: [name: aa]}
purged: {pkg.purged: [pkgs: [aa, cc]]}
all: pkg.uptodate
unknown: {pkg.installed: [name: zz]}
`)
		Expect(got["pinned"]).To(salttest.EndAs(true, "The following packages were installed/updated: aa=1.0-1", `{"aa": {"old": "", "new": "1.0-1"}}`))
		Expect(got["again"]).To(salttest.EndAs(true, "All specified packages are already installed and are at the desired version", `{}`))
		Expect(got["both"]).To(salttest.EndAs(true, "The following packages were installed/updated: bb\nThe following packages were already installed: aa",
			`{"bb": {"old": "", "new": "1:3.0"}}`))
		Expect(got["bounded"]).To(salttest.EndAs(true, "The following packages were installed/updated: aa=1.5*", `{"aa": {"old": "1.0-1", "new": "1.5-1"}}`))
		Expect(got["latest"]).To(salttest.EndAs(true, "The following packages were successfully installed/upgraded: aa", `{"aa": {"old": "1.5-1", "new": "2.0-1"}}`))
		Expect(got["current"]).To(salttest.EndAs(true, "All packages are up-to-date (aa, bb).", `{}`))
		Expect(got["file"]).To(salttest.EndAs(true, "The following packages were installed/updated: cc", `{"cc": {"old": "", "new": "0.1"}}`))
		Expect(got["held"]).To(salttest.EndAs(true, "All specified packages are already installed.\nPackage bb is now being held.",
			`{"bb": {"old": "install", "new": "hold"}}`))
		Expect(got["removed"]).To(salttest.EndAs(true, "All targeted packages were removed.", `{"aa": {"old": "2.0-1", "new": ""}}`))
		Expect(got["gone"]).To(salttest.EndAs(true, "All specified packages are already absent", `{}`))
		Expect(got["purged"]).To(salttest.EndAs(true, "All targeted packages were purged.",
			`{"removed": {"aa": {"old": "2.0-1", "new": ""}}, "installed": {"cc": {"old": "0.1", "new": ""}}}`))
		Expect(got["all"]).To(salttest.EndAs(true, "System is already up-to-date", `{}`))
		Expect(got["unknown"]).To(salttest.FailWith("Unable to locate package zz"))
		Expect(m.Shell("ls /etc/aa.conf /etc/bb.conf /etc/cc.conf 2>/dev/null || true")).To(Equal("/etc/bb.conf\n"))
	})

	It("answers questions and upgrades everything", func() {
		m := newAptSandbox(install())
		got := m.Apply(`
install: {module.run: [pkg.install: [name: aa, version: 1.0-1, refresh: True]]}
ask: {module.run: [pkg.version: [aa, bb], pkg.latest_version: [aa, {refresh: False}], pkg.list_upgrades: [refresh: False], pkg.list_pkgs: []]}
all: pkg.uptodate
`)
		Expect(got["ask"].Changes).To(MatchJSON(`{"pkg.version": {"aa": "1.0-1", "bb": ""}, "pkg.latest_version": "2.0-1",
			"pkg.list_upgrades": {"aa": "2.0-1"}, "pkg.list_pkgs": {"aa": "1.0-1"}}`))
		Expect(got["all"]).To(salttest.EndAs(true, "Upgrade ran successfully", `{"aa": {"old": "1.0-1", "new": "2.0-1"}}`))
	})
})

// orderOf asks pkg.version_cmp about every pair of the versions at once.
func orderOf(m *salttest.Machine, versions []string) string {
	GinkgoHelper()
	m.Write("salt/order.sls", fmt.Sprintf("{%% set all = '%s'.split() %%}\norder: {test.show_notification: [text: 'x"+
		"{%% for a in all %%}{%% for b in all %%}{{ '=><'[salt['pkg.version_cmp'](a, b)] }}{%% endfor %%}{%% endfor %%}']}",
		fmt.Sprint(versions)[1:len(fmt.Sprint(versions))-1]))
	output, _ := m.Call("state.apply", "order")
	return salttest.OutcomesOf(output)["order"].Comment[1:]
}

func ascending(count int) (order string) {
	for a := range count {
		for b := range count {
			order += map[bool]string{true: "=", false: map[bool]string{true: "<", false: ">"}[a < b]}[a == b]
		}
	}
	return order
}

var _ = Describe("pkg.version_cmp", func() {
	It("orders Debian's versions as dpkg does", func() {
		versions := []string{"1~~", "1~a", "1", "1-1~b", "1-1", "1-10", "1a", "1+b", "1.0", "1.9", "1.10", "99999999999999999999999", "1:0"}
		Expect(orderOf(salttest.NewMachine(salttest.Go(), "os_family: Debian"), versions)).To(Equal(ascending(len(versions))))
		if _, err := exec.LookPath("dpkg"); err == nil {
			for i := range len(versions) - 1 {
				Expect(exec.Command("dpkg", "--compare-versions", versions[i], "lt", versions[i+1]).Run()).To(Succeed(), versions[i])
			}
		}
	})

	It("orders rpm's versions", func() {
		versions := []string{"1.0~rc1-1", "1.0-1", "1.0-2.el9", "1.0-10.el9", "1.0^git1-1", "1.0a-1", "1.0.1-1", "1.9-1", "1.10-1", "2:0.1-1"}
		Expect(orderOf(salttest.NewMachine(salttest.Go(), "os_family: RedHat"), versions)).To(Equal(ascending(len(versions))))
	})
})

// The scripts below imitate rpm and dnf from their manuals. They check what we ask for and how we read the answers.
var _ = Describe("pkg with scripted dnf and rpm", func() {
	It("pins the best fitting version, and reports what the database then says", func() {
		m := salttest.NewMachine(salttest.Go(), "os_family: RedHat, osarch: x86_64")
		m.Write("db", "glibc i686 (none):2.34-1\nold noarch 2:1-1\n")
		m.Write("bin/systemd-run", "#!/bin/sh\nshift 3; exec \"$@\"\n")
		m.Write("bin/rpm", "#!/bin/sh\ncat @/db\n")
		m.Write("bin/dnf", `#!/bin/sh
shift 2; echo "$*" | sed 's/--queryformat.*//;2d' >>@/log
case "$*" in
*check-update) exit 100 ;;
*repoquery*) printf 'web x86_64 0:1.10-1\n\nweb x86_64 0:2.0-1\nweb x86_64 0:1.9-1\n' ;;
*install*broken) echo 'Error: Unable to find a match: broken' >&2; exit 1 ;;
*install*) echo 'web x86_64 (none):1.10-1' >>@/db ;;
remove*) sed -i /^old/d @/db ;;
esac
`)
		got := m.Apply(`
web: {pkg.installed: [version: '<2', fromrepo: extras]}
glibc.i686: pkg.installed
old: pkg.removed
broken: pkg.installed
`)
		Expect(got["web"]).To(salttest.EndAs(true, "The following packages were installed/updated: web<2", `{"web": {"old": "", "new": "1.10-1"}}`))
		Expect(got["glibc.i686"]).To(salttest.EndAs(true, "All specified packages are already installed", `{}`))
		Expect(got["old"]).To(salttest.EndAs(true, "All targeted packages were removed.", `{"old": {"old": "2:1-1", "new": ""}}`))
		Expect(got["broken"]).To(salttest.FailWith("Unable to find a match: broken"))
		const repo = "--disablerepo=* --enablerepo=extras "
		Expect(m.Read("log")).To(Equal(repo + "--refresh check-update\n" + repo + "repoquery --available \n" +
			repo + "install --best --allowerasing web-1.10-1\nremove old\ninstall --best --allowerasing broken\n"))
	})

	It("says that other systems have no back end", func() {
		Expect(salttest.NewMachine(salttest.Go(), "os_family: Arch").Apply("a: pkg.installed")["a"]).To(salttest.FailWith("not available for the os_family Arch"))
	})
})
