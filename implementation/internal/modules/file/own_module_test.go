package file_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

const ownFiles = `
def manage_file(name, sfn, ret, source, source_sum, user, group, mode, attrs, saltenv, backup, contents=None, **kwargs):
    note("manage_file", name, mode, (contents or open(sfn).read()).strip())
    return {"name": name, "result": True, "comment": "Stored elsewhere", "changes": {"diff": "own"}}

def check_perms(name, ret, user, group, mode, **kwargs):
    note("check_perms", name, mode)
    return {"name": name, "result": True, "comment": "", "changes": {"mode": mode}}, {}

def _noting(name, answer):
    def function(*args, **kwargs):
        note(name, args[0])
        return answer
    return function

for _name in "remove mkdir symlink link append prepend touch".split():
    globals()[_name] = _noting(_name, True)
for _name in "replace blockreplace line comment_line".split():
    globals()[_name] = _noting(_name, "own diff")
lchown = _noting("lchown", None)
`

var _ = Describe("a site's own file module", func() {
	It("does the work of the file states", func() {
		m := salttest.NewMachine(salttest.Go(), "")
		m.AddModule("file", ownFiles)
		m.Write("salt/source", "served")
		m.Write("d/f", "old\n")
		got := m.Apply(`
inline: {file.managed: [name: @/d/a, contents: text, mode: 600]}
served: {file.managed: [name: @/d/b, source: 'salt://source']}
mode: {file.managed: [name: @/d/f, mode: 600]}
replace: {file.replace: [name: @/d/f, pattern: old, repl: new]}
block: {file.blockreplace: [name: @/d/f, content: new, append_if_not_found: True]}
line: {file.line: [name: @/d/f, content: new, mode: insert, location: end]}
comment: {file.comment: [name: @/d/f, regex: ^old]}
append: {file.append: [name: @/d/f, text: new]}
prepend: {file.prepend: [name: @/d/f, text: new]}
directory: {file.directory: [name: @/d/c]}
soft: {file.symlink: [name: @/d/l, target: f]}
hard: {file.hardlink: [name: @/d/h, target: @/d/f]}
touch: {file.touch: [name: @/d/t]}
absent: {file.absent: [name: @/d/f]}
`)
		Expect(got).To(HaveEach(HaveField("Result", true)))
		Expect(got["inline"]).To(salttest.EndAs(true, "Stored elsewhere", `{"diff": "own"}`))
		Expect(got["replace"]).To(salttest.EndAs(true, "Changes were made", `{"diff": "own diff"}`))
		Expect(m.Read("notes")).To(Equal(m.Expand(`manage_file @/d/a 0600 text
manage_file @/d/b None served
check_perms @/d/f 0600
replace @/d/f
blockreplace @/d/f
check_perms @/d/f None
line @/d/f
comment_line @/d/f
append @/d/f
prepend @/d/f
mkdir @/d/c
symlink f
lchown @/d/l
remove @/d/h
link @/d/f
touch @/d/t
remove @/d/f
`)))
		Expect(m.Shell("ls @/d; cat @/d/f")).To(Equal("f\nold\n"))
	})
})
