package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	oldPassword = "Tr0ub4dor-horse-battery"
	newPassword = "Qu0kka-staple-correct"
)

// site writes a user's site into a folder, with some files in place of its usual ones, and grains.yaml beside it.
func (w *workspace) site(dir string, changed ...string) string {
	files := append([]string{
		"master", "interface: 192.0.2.77\nuser: salt\nfile_roots: {base: [salt], prod: [prod]}\npillar_roots: {base: [pillar]}\nnodegroups: {stores: 'G@role:db'}",
		"minion", "master: 192.0.2.77\nmotto: steady",
		"salt/top.sls", "base: {'web*': [web]}\nprod: {'role:db': [{match: grain}, db]}",
		"salt/web.sls", "first: test.nop\nsecond: test.nop\n/etc/web.conf: {file.managed: [{source: 'salt://web.conf'}, {template: jinja}]}",
		"salt/web.conf", "# {{ name }} of {{ grains.id }}, {{ None | strftime('%H:%M:%S.%f') }}\nport 80\nlogin {{ pillar.web.login }}\n",
		"prod/db.sls", "store: test.succeed_without_changes",
		"pillar/top.sls", "base: {'web*': [web]}",
		"pillar/web.sls", "web: {login: " + oldPassword + "}",
	}, changed...)
	for pair := range slices.Chunk(files, 2) {
		w.write(filepath.Join(dir, pair[0]), pair[1])
	}
	var grains string
	for i := 1; i <= 6; i++ {
		role := map[bool]string{true: "web", false: "db"}[i <= 4]
		grains += fmt.Sprintf("%s%d.example.com: {role: %[1]s, os: Debian}\n", role, i)
	}
	w.write("grains.yaml", grains)
	return dir
}

// published is all that a command printed and saved.
func (w *workspace) published(stdout, stderr string) string {
	all := stdout + stderr
	Expect(filepath.WalkDir(filepath.Join(w.dir, "saltsim-out"), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := os.ReadFile(name)
			all += string(text)
		}
		return err
	})).To(Succeed())
	return all
}

var _ = Describe("A user's own site", func() {
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	It("runs with its environments, nodegroups, reactor, git remote and minions", func() {
		w.site("etc", "master.d/more.conf", "reactor: [{hello: [react.sls]}]\nfileserver_backend: [roots, gitfs]\ngitfs_remotes: [repo]",
			"react.sls", "answer: {local.test.echo: [{tgt: 'db*'}, {arg: [heard]}]}", "repo/in-git.sls", "from-git: test.nop")
		Expect(w.startCommand("sh", "-c", "cd etc/repo && git init -qb master && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a").Wait()).To(gexec.Exit(0))
		w.write("own.yaml", `
format: 1
name: own
nodes: {master: {}, web: {role: minion}, fleet: {virtual: 5}}
files: {salt/extra.sls: {text: "extra: test.nop"}}
steps:
  - {name: group, salt: {tgt: stores, tgt_type: nodegroup, fun: grains.get, arg: [role]}}
  - {name: option, salt-call: {node: web, fun: config.get, arg: [motto]}}
  - {name: id, salt-call: {node: web, fun: grains.get, arg: [id]}}
  - {name: states, salt-call: {node: web, fun: state.apply, arg: ['extra,in-git']}}
  - {name: secret, salt: {tgt: '*', fun: pillar.items}}
  - {name: fire, salt-call: {node: web, fun: event.send, arg: [hello]}}
  - wait: {event: salt/job/*/ret/db*, where: {return: heard}, count: 2, since: fire}
checks:
  - result: {step: group, equals: {db5.example.com: db, db6.example.com: db}}
  - result: {step: option, equals: steady}
  - result: {step: id, matches: 'we??.example.com'}
  - all-return: {step: secret}
`)
		stdout, stderr := w.run(0, "run", "own.yaml", "--site", "etc", "--grains", "grains.yaml")
		Expect(stderr).To(And(ContainSubstring("6 minions from grains.yaml"), ContainSubstring("overrode the master's interface")))
		Expect(w.published(stdout, stderr)).NotTo(ContainSubstring(oldPassword))
	})

	It("takes a load, from more minions than it has", func() {
		w.site("etc")
		w.write("plan.yaml", "{format: 1, name: plan, nodes: {master: {}, fleet: {virtual: 9, profile: instant}}, "+
			"steps: [{load: {duration: 2s, operations: [{name: read, job: {fun: pillar.items}, rate: 1/s}]}}]}")
		w.start("load", "plan.yaml", "--site", "etc", "--grains", "grains.yaml").Wait() // A busy machine makes it inconclusive.
		Expect(w.result().Scenarios[0]).To(And(HaveField("Minions", 9), HaveField("Checks", ContainElement(check("returns-complete", result.Pass, `of [1-9]\d* returns`)))))
	})

	It("does not pass off an incomplete pillar as complete", func() {
		w.site("etc", "master.d/vault.conf", "ext_pillar: [{vault: path=secret}]")
		w.write("own.yaml", "{format: 1, name: own, nodes: {master: {}, fleet: {virtual: 1}}, steps: [{salt: {tgt: '*', fun: pillar.items}}]}")
		w.run(3, "run", "own.yaml", "--site", "etc", "--grains", "grains.yaml")
		Expect(w.result().Scenarios[0].Checks).To(ContainElement(check("site-complete", result.Inconclusive, "vault.*stand-ins/master")))
	})

	It("exits 2 and names what is broken", func() {
		w.site("etc", "master.d/roots.conf", "pillar_roots: {base: [gone]}")
		for _, command := range []string{"run", "load", "diff --site etc"} {
			_, stderr := w.run(2, append(strings.Fields(command), "--site", "etc")...)
			Expect(stderr).To(MatchRegexp(`etc/master: pillar_roots: base: gone .*no such file`))
		}
	})
})
