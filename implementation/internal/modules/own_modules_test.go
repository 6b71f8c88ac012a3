package modules_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

const ownGit = `
def config_get(key, cwd=None, **kwargs):
    return ["old"]

def config_set(key, value=None, cwd=None, **kwargs):
    note("config_set", key, value, cwd)
    return [value]

def config_get_regexp(key, **kwargs):
    return {"a.b": ["old"]}

def config_unset(key, cwd=None, **kwargs):
    note("config_unset", key, cwd)
    return True
`

const ownCommands = `
def run_all(cmd, **kwargs):
    note("run_all", cmd)
    return {"pid": 1, "retcode": 0, "stdout": "", "stderr": ""}
`

var _ = Describe("a site's own git, cmd, grains and pillar modules", func() {
	It("are what states call", func() {
		m := salttest.NewMachine(salttest.Go(), "")
		m.AddModule("git", ownGit)
		m.AddModule("cmd", ownCommands)
		for _, name := range []string{"grains", "pillar"} {
			m.AddModule(name, "def get(key, default='', **kwargs):\n    return 'own "+name+"'\n")
		}
		got := m.Apply(`
set: {git.config_set: [name: a.b, value: new, repo: @/repo]}
unset: {git.config_unset: [name: a.b, repo: @/repo]}
run: {cmd.run: [name: touch @/ran]}
grain: {grains.present: [value: own grains]}
file: {file.managed: [name: @/f, contents_pillar: key]}
`)
		Expect(got).To(HaveEach(HaveField("Result", true)))
		Expect(got["grain"].Comment).To(Equal("Grain is already set"))
		Expect(m.Read("f")).To(Equal("own pillar\n"))
		Expect(m.Read("notes")).To(Equal(m.Expand("config_set a.b new @/repo\nconfig_unset a.b @/repo\nrun_all touch @/ran\n")))
		Expect(m.Path("ran")).NotTo(BeAnExistingFile())
	})
})
