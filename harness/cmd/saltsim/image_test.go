package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

var _ = Describe("A Salt in Docker", Label("docker"), func() {
	var w *workspace
	BeforeEach(func() {
		needDocker()
		w = newWorkspace()
	})

	// image builds one from the workspace's folder root, with saltgo's tools in a folder that only its PATH names.
	image := func(tools []string, lines string) string {
		text, err := os.ReadFile(program())
		Expect(err).NotTo(HaveOccurred())
		Expect(os.Chmod(filepath.Join(w.dir, w.write("root/opt/s/saltgo", string(text))), 0o755)).To(Succeed())
		for _, tool := range tools {
			Expect(os.Symlink("saltgo", filepath.Join(w.dir, "root/opt/s", tool))).To(Succeed())
		}
		w.write("Dockerfile", "FROM scratch\nCOPY root /\nENV PATH=/opt/s MARK=image\n"+lines)
		name := "saltsim-spec:" + strings.ToLower(rand.Text())
		docker("build", "-q", "-t", name, w.dir)
		DeferCleanup(func() { docker("rmi", name) })
		return "image:" + name
	}

	DescribeTable("runs from an image", func(file, lines string) {
		if file != "" {
			slow()
			w.write("root/"+file, "root:x:0:0::/tmp:\n")
		}
		target := image(saltgo.Tools, lines)
		_, stderr := w.run(0, "run", "--target", target, w.write("s.yaml", `
format: 1
name: s
nodes: {master: {}, minion: {on-master: true}}
steps: [{name: ask, salt: {tgt: minion, fun: environ.get, arg: [MARK]}}]
checks: [{result: {step: ask, equals: {minion: image}}}]
`))
		Expect(stderr).To(ContainSubstring("runtime: docker, since the target is an image"))
		Expect(w.result().Scenarios[0].Target).To(Equal(target))
	},
		Entry("with an entry point, a command and a user of its own", "", "USER 1000\nENTRYPOINT [\"saltgo\"]\nCMD [\"master\"]\n"),
		Entry("with libraries that are not this machine's", "lib/ld-musl.so.1", ""),
		Entry("with accounts of its own", "etc/passwd", ""),
	)

	It("is refused if the image is not there", func() {
		_, stderr := w.run(2, "run", "--target", "image:localhost/saltsim-spec:absent")
		Expect(stderr).To(ContainSubstring("saltsim pulls none"))
	})

	It("is refused if the image lacks a tool", func() {
		slow()
		_, stderr := w.run(2, "run", "--target", image([]string{"salt-master", "salt", "salt-run"}, ""))
		Expect(stderr).To(ContainSubstring("has no salt-minion on its PATH"))
	})

	It("runs from a folder whose scripts lead elsewhere", func() {
		slow()
		stdout, _ := w.run(1, "run", w.write("s.yaml", mood), "--runtime", "docker", "--target", w.salt("wrappers", badMood))
		Expect(stdout).To(MatchRegexp(`fail is-good: .*bad`))
	})
})
