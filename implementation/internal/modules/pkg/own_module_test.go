package pkg_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

const ownPackages = `
installed = {"old": "1", "stale": "1"}

def list_pkgs(versions_as_list=False, **kwargs):
    return {name: [version] if versions_as_list else version for name, version in installed.items()}

def latest_version(*names, **kwargs):
    return "" if installed.get(names[0]) == "2" else "2"

def install(name=None, refresh=False, pkgs=None, channel=None, **kwargs):
    name = pkgs[0] if pkgs else name
    name = name if isinstance(name, str) else next(iter(name))
    note("install", name, channel)
    old, installed[name] = installed.get(name, ""), "2"
    return {name: {"old": old, "new": "2"}}

def remove(name=None, pkgs=None, **kwargs):
    note("remove", name)
    return {name: {"old": installed.pop(name), "new": ""}}
`

var _ = Describe("a site's own pkg module", func() {
	It("does the work of the pkg states, on a system that has no built-in one", func() {
		m := salttest.NewMachine(salttest.Go(), "os_family: Arch")
		m.AddModule("pkg", ownPackages)
		got := m.Apply(`
web: {pkg.installed: [channel: beta]}
again: {pkg.installed: [name: web, version: '>=1.5']}
stale: pkg.latest
old: pkg.removed
`)
		Expect(got["web"]).To(salttest.EndAs(true, "The following packages were installed/updated: web", `{"web": {"old": "", "new": "2"}}`))
		Expect(got["again"]).To(salttest.EndAs(true, HaveSuffix("are at the desired version"), `{}`))
		Expect(got["stale"]).To(salttest.EndAs(true, HaveSuffix("upgraded: stale"), `{"stale": {"old": "1", "new": "2"}}`))
		Expect(got["old"]).To(salttest.EndAs(true, "All targeted packages were removed.", `{"old": {"old": "1", "new": ""}}`))
		Expect(m.Read("notes")).To(Equal("install web beta\ninstall stale None\nremove old\n"))
	})
})
