package main

import (
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

var _ = Describe("A newcomer", func() {
	var w *workspace
	BeforeEach(func() {
		w = newWorkspace()
		w.env = append(w.env, "DOCKER_HOST=unix://"+filepath.Join(w.temp, "no-engine.sock"))
	})

	It("hears from doctor that a machine without Docker will do", func() {
		slow()
		stdout, _ := w.run(0, "doctor", "--minions", "100")
		Expect(stdout).To(MatchRegexp(`(?s)PASS confinement: .*SKIP Docker: .*PASS target: go is version 3007.8`))
	})

	It("hears from doctor all that is wrong, and how to mend each", func() {
		target := w.salt("salt", "echo 'No module named zmq' >&2; exit 1")
		session := w.startCommand("sh", "-c", `ulimit -n 1024 && PATH=/nowhere exec "$0" doctor --target "$1"`, program(), target).Wait()
		Expect(session).To(gexec.Exit(1))
		Expect(string(session.Out.Contents())).To(And(
			MatchRegexp(`FAIL open files: .*hard limit is 1024.*\n +To mend: .*ulimit`),
			MatchRegexp(`SKIP Python: .*\n +To mend: install python3`),
			MatchRegexp(`FAIL target: .*\n(.*\n)*.*No module named zmq\n +To mend: `),
		))
	})

	It("finds an example in the help of every command", func() {
		help, _ := w.run(0, "--help")
		commands := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(help, -1)
		Expect(len(commands)).To(BeNumerically(">", 10))
		for _, command := range commands {
			if command[1] != "help" {
				stdout, _ := w.run(0, command[1], "--help")
				Expect(stdout).To(MatchRegexp(`(?s)Examples:\n.*saltsim %s`, command[1]))
			}
		}
	})

	DescribeTable("gets completion from the shell", func(offered string, args ...string) {
		stdout, _ := w.run(0, append([]string{"__complete"}, args...)...)
		Expect(stdout).To(HavePrefix(offered))
	},
		Entry(nil, "api-fd-leak\t", "run", "api-fd-"),
		Entry(nil, "@core\n", "prove", "@cor"),
		Entry(nil, "auto\nprocess\ndocker\n", "repro", "--runtime", ""),
	)
})
