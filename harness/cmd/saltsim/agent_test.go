package main

import (
	"io"
	"os/exec"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
)

var _ = Describe("An agent", func() {
	It("outlasts SIGPIPE, which any broken socket raises, and leaves it fatal to its commands", func(ctx SpecContext) {
		cmd := exec.Command(program(), agent.Subcommand)
		in, err := cmd.StdinPipe()
		Expect(err).NotTo(HaveOccurred())
		out, err := cmd.StdoutPipe()
		Expect(err).NotTo(HaveOccurred())
		Expect(cmd.Start()).To(Succeed())
		DeferCleanup(cmd.Wait)
		client := agent.NewClient(struct {
			io.Reader
			io.WriteCloser
		}{out, in})
		DeferCleanup(client.Close)
		Expect(client.Describe(ctx, "127.0.0.1")).Error().NotTo(HaveOccurred())

		Expect(cmd.Process.Signal(syscall.SIGPIPE)).To(Succeed())
		Expect(client.Run(ctx, agent.Command{Argv: []string{"/bin/sh", "-c", "kill -PIPE $$"}, Deadline: time.Minute})).
			To(HaveField("Status", 128+int(syscall.SIGPIPE)))
	})
})
