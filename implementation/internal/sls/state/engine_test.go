package state_test

import (
	"bytes"
	"os"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

// What saltgo answers as Salt does is in the conformance cases. These specs hold what it adds.
var _ = Describe("a state run", func() {
	var m *salttest.Machine
	BeforeEach(func() { m = salttest.NewMachine(salttest.Go(), "") })

	DescribeTable("names the file and line of a mistake, and applies nothing",
		func(mistake, message string) {
			m.Write("salt/s.sls", "include: [lib]\n@/made: file.touch\n")
			m.Write("salt/lib/init.sls", "fine: test.nop\n\n"+mistake)
			output, status := m.Call("state.apply", "s")
			Expect(output).To(MatchRegexp(message))
			Expect(status).To(Equal(1))
			Expect(m.Path("made")).NotTo(BeAnExistingFile())
		},
		Entry("in a declaration", "bad:\n  test.nop:\n", `trailing colon.*\(lib/init.sls, line 3\)`),
		Entry("in a requisite", "bad: {test.nop: [require_in: [file: ghost]]}", `Cannot extend ID 'ghost'.*\(lib/init.sls, line 3\)`),
		Entry("in an extend", "extend:\n  ghost: {test: []}", `Cannot extend ID 'ghost'.*\(lib/init.sls, line 4\)`),
		Entry("in an include", "include: [.ghost]", `lib.ghost.*\(lib/init.sls, line 3\)`),
		Entry("in an ID used twice", "@/made: test.nop", `conflicting ID.*\(s.sls, line 2\) \(lib/init.sls, line 3\)`),
		Entry("in a template", "{{ nope }}", `nope.*line 3 of lib/init.sls`),
	)

	It("names the top file that does not render", func() {
		m.Write("salt/top.sls", "base:\n  {{ nope }}: [s]")
		output, status := m.Call("state.apply")
		Expect(output).To(MatchRegexp("Unable to render top file.*line 2 of top.sls"))
		Expect(status).To(Equal(1))
	})

	It("names every state of a cycle, and runs the states outside it", func() {
		got := m.Apply("a: {test.nop: [require: [b]]}\nb: {test.nop: [onchanges: [c]]}\nc: {test.nop: [watch: [a]]}\nd: test.nop")
		Expect(got["c"]).To(salttest.FailWith("Recursive requisite found: test: a -> test: b -> test: c -> test: a"))
		Expect(got["a"].Result).To(BeFalse())
		Expect(got["d"].Result).To(BeTrue())
	})

	It("starts later states while a parallel one waits for another (59959)", func() {
		got := m.Apply(`
early: {cmd.run: [name: 'test -e @/waited', parallel: True, require: [waits]]}
slow: {cmd.run: [name: 'until test -e @/free; do sleep 0.01; done; touch @/slow', parallel: True, timeout: 20]}
waits: {cmd.run: [name: 'cp @/slow @/waited', parallel: True, require: [slow]]}
free: {cmd.run: [name: 'touch @/free']}
`)
		Expect(got).To(And(HaveLen(4), HaveEach(HaveField("Result", BeTrue()))))
	})

	It("ends a cycle of parallel states", func() {
		got := m.Apply("a: {test.nop: [parallel: True, require: [b]]}\nb: {test.nop: [parallel: True, require: [a, b]]}")
		Expect(got).To(And(HaveLen(2), HaveEach(HaveField("Result", BeFalse()))))
	})

	It("ends a cycle of prereqs", func() {
		got := m.Apply("a: {test.nop: [prereq: [b]]}\nb: {test.nop: [prereq: [c]]}\nc: {test.nop: [prereq: [a]]}")
		Expect(got).To(HaveLen(3))
		Expect(got).To(HaveEach(HaveField("Result", false)))
		Expect(got).To(ContainElement(HaveField("Comment", ContainSubstring("Recursive requisite found"))))
	})

	It("runs what onfail_all names first, wherever it is written", func() {
		Expect(m.Apply("a: {test.nop: [onfail_all: [b]]}\nb: test.fail_without_changes")["a"]).To(salttest.EndAs(true, "Success!", "{}"))
	})

	It("follows a chain of thousands of requisites", func() {
		got := m.Apply("{% for i in range(2000) %}\ns{{ i }}: {test.nop: [require: [s{{ i + 1 }}]]}\n{% endfor %}\ns2000: test.nop")
		Expect(got).To(HaveLen(2001))
		Expect(got).To(HaveEach(HaveField("Result", true)))
	})

	It("refuses the arguments that it lacks", func() {
		got := m.Apply(`
attrs: {file.managed: [name: @/f, attrs: i]}
provider: {test.nop: [provider: other]}
root: {cmd.run: [name: touch @/f, root: /jail]}
plist: {file.serialize: [name: @/f, serializer: plist, dataset: {}]}
mako: {file.managed: [name: @/f, contents: x, template: mako]}
options: {archive.extracted: [name: @/f, source: @/a.tar, options: --transform=x]}
`)
		Expect(got).To(HaveLen(6))
		Expect(got).To(HaveEach(salttest.EndAs(false, ContainSubstring("available"), "{}")))
		Expect(m.Path("f")).NotTo(BeAnExistingFile())
	})

	It("keeps a state's umask from the states that run beside it", func() {
		m.Apply(`
private: {cmd.run: [name: 'touch @/private; until test -e @/public; do sleep 0.01; done', umask: '077', parallel: True]}
started: {cmd.run: [name: 'until test -e @/private; do sleep 0.01; done']}
@/public: file.touch
`)
		m.Shell("touch @/control")
		Expect(m.Shell("stat -c %a @/private")).To(Equal("600\n"))
		if exec.Command("unshare", "--mount", "true").Run() != nil {
			Skip("without unshare, a state's umask is the whole process's")
		}
		Expect(m.Shell("stat -c %a @/public")).To(Equal(m.Shell("stat -c %a @/control")))
	})

	It("refuses to run beside another, or with queue waits for it", func() {
		m.Write("salt/slow.sls", "slow: {cmd.run: [name: 'touch @/started; until test -e @/go; do sleep 0.01; done; echo slow >>@/log']}")
		m.Write("salt/next.sls", "next: {cmd.run: [name: echo next >>@/log]}")
		slow := m.SaltCall("state.apply", "slow")
		Expect(slow.Start()).To(Succeed())
		Eventually(m.Path, salttest.Patience).WithArguments("started").Should(BeAnExistingFile())

		output, status := m.Call("state.apply", "next")
		Expect(output).To(ContainSubstring(`The function \"state.apply\" is running as PID`))
		Expect(status).To(Equal(1))

		queued := m.SaltCall("state.apply", "next", "queue=True")
		Expect(queued.Start()).To(Succeed())
		Eventually(func() int {
			running, _ := m.Call("state.running")
			return bytes.Count([]byte(running), []byte("is running"))
		}, salttest.Patience).Should(Equal(2))
		Expect(os.WriteFile(m.Path("go"), nil, 0o600)).To(Succeed())
		Expect(slow.Wait()).To(Succeed())
		Expect(queued.Wait()).To(Succeed())
		Expect(m.Read("log")).To(Equal("slow\nnext\n"))
	})

	It("calls Python states, which can call built-in ones", func() {
		if _, err := exec.LookPath("python3"); err != nil {
			Skip("python3 is not installed")
		}
		m.Write("salt/_states/site.py", `
def page(name, title):
    return __states__["file.managed"](name, contents=f"{title} {__env__} {__low__['__id__']}")

def crash(name):
    raise ValueError("boom")
`)
		m.Write("salt/top.sls", "base: {'*': [s]}")
		m.Write("salt/s.sls", "home: {site.page: [name: @/page, title: Hello]}\nbad: site.crash\nlast: test.nop")
		output, _ := m.Call("state.apply", "test=True")
		Expect(salttest.OutcomesOf(output)["home"].Result).To(BeNil())
		Expect(m.Path("page")).NotTo(BeAnExistingFile())

		output, _ = m.Call("state.apply")
		Expect(salttest.OutcomesOf(output)["bad"]).To(salttest.FailWith("ValueError: boom"))
		Expect(salttest.OutcomesOf(output)["last"].Result).To(BeTrue())
		Expect(m.Read("page")).To(Equal("Hello base home\n"))
	})
})
