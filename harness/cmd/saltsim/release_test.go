package main

import (
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/site/onedir"
	"github.com/saltsim/saltsim/reports/x/result"
)

// mirror serves onedir archives of saltgo on loopback. Each release runs a line of shell first.
func (w *workspace) mirror(lines map[string]string) {
	for version, line := range lines {
		w.salt(filepath.Join("build", version, "salt"), line)
		archive := filepath.Join(w.dir, w.write(filepath.Join("mirror", version, onedir.Version(version).Archive()), ""))
		Expect(exec.Command("tar", "-C", filepath.Join(w.dir, "build", version), "-cJf", archive, "salt").Run()).To(Succeed())
		content, err := os.ReadFile(archive)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(archive+".SHA512", fmt.Appendf(nil, "%x", sha512.Sum512(content)), 0o644)).To(Succeed())
	}
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(w.dir, "mirror"))))
	DeferCleanup(server.Close)
	w.env = append(w.env, "SALTSIM_MIRROR="+server.URL)
}

var _ = Describe("A release by its number", func() {
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	It("is fetched from a mirror or taken from a file, and listed", func() {
		w.mirror(map[string]string{"3006.9": "", "3006.27": ""})
		_, stderr := w.run(0, "get", "3006.27", "mirror/3006.9/"+onedir.Version("3006.9").Archive())
		Expect(stderr).To(ContainSubstring("downloading Salt 3006.27, "))
		stdout, _ := w.run(0, "get")
		Expect(stdout).To(MatchRegexp(`^3006.9 .*/salt\n3006.27 .*/salt\n$`))
		_, stderr = w.run(2, "run", "--target", "3005.1")
		Expect(stderr).To(ContainSubstring("no onedir archive"))
	})

	It("is chosen by repro for a bug with no seeded defect", func() {
		w.mirror(nil)
		_, stderr := w.run(2, "repro", "68901")
		Expect(stderr).To(ContainSubstring("cannot get Salt 3006.23"))
		_, stderr = w.run(2, "repro", "68901", "--fixed")
		Expect(stderr).To(ContainSubstring("cannot get Salt 3006.24"))
		_, stderr = w.run(2, "repro", "62188", "--fixed")
		Expect(stderr).To(ContainSubstring("fixed: 3005.1"))
	})

	It("shows a bug, and with --fixed that it is gone", func() {
		w.mirror(map[string]string{"3006.1": badMood, "3006.2": ""})
		w.write("mood.yaml", strings.Replace(mood, "nodes:", "upstream: {affected: [3004.2, 3006.1], fixed: 3006.2}\nnodes:", 1))
		stdout, _ := w.run(0, "repro", "mood.yaml")
		Expect(stdout).To(ContainSubstring("The bug showed"))
		Expect(w.result().Scenarios[0].Target).To(Equal("3006.1"))
		stdout, _ = w.run(0, "repro", "mood.yaml", "--fixed")
		Expect(stdout).To(ContainSubstring("The bug did not show"))
	})

	It("can be a node's own, and a restart's", func() {
		w.mirror(map[string]string{"3006.1": "export MOOD=old", "3008.1": "export MOOD=new"})
		w.write("mixed.yaml", `
format: 1
name: mixed
nodes: {master: {}, a: {role: minion}, b: {role: minion, target: second}}
steps:
  - {name: before, salt: &mood {tgt: '*', fun: cmd.run, arg: [printenv MOOD]}}
  - {name: keys, salt-key: [--finger-all]}
  - {restart: a, target: second, config: {grains: {moved: true}}}
  - {name: after, salt: *mood}
  - {name: grain, salt: {tgt: a, fun: grains.get, arg: [moved]}}
  - {name: keys-after, salt-key: [--finger-all]}
checks:
  - result: {step: before, equals: {a: old, b: new}}
  - result: {step: after, equals: {a: new, b: new}}
  - result: {step: grain, equals: {a: true}}
  - same-result: {step: keys-after, as: keys}
`)
		w.run(0, "run", "mixed.yaml", "--target", "3006.1", "--target", "3008.1")
		Expect(w.result().Scenarios).To(HaveExactElements(HaveField("Target", "3006.1 to 3008.1")))
	})

	It("fails the upgrade scenario if it loses the jobs", func() {
		slow()
		forgets := w.salt("forgets", `case "$0 $1" in */salt-master\ -c) rm -rf "$2/../master/cache/jobs"; esac`)
		w.run(1, "run", "upgrade", "--minions", "2", "--target", "go", "--target", forgets)
		Expect(w.result().Scenarios[0].Checks).To(ContainElements(
			check("jobs-survive-upgrade", result.Fail, ""), check("keys-survive-upgrade", result.Pass, "")))
	})
})
