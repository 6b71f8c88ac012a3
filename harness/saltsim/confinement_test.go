package saltsim_test

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/saltsim"
)

var _ = Describe("The confinement of a site", func() {
	const nodes = `nodes: {master: {}}`

	It("keeps a step's file from the test, and for the next step", func(ctx SpecContext) {
		file := filepath.Join(GinkgoT().TempDir(), "made")
		site := start(ctx, nodes, saltsim.Options{})
		Expect(site.Run(ctx, "shell: echo 7 > "+file)).Error().NotTo(HaveOccurred())
		step, err := site.Run(ctx, "shell: cat "+file)
		Expect(err).NotTo(HaveOccurred())
		var number int
		Expect(step.Decode(&number)).To(Succeed())
		Expect(number).To(Equal(7))
		Expect(file).NotTo(BeAnExistingFile())
	})

	It("refuses the caller's code where it cannot be had, unless the site is to be unconfined", func(ctx SpecContext) {
		folder := GinkgoT().TempDir()
		build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", folder, "../cmd/saltsim")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		Expect(build.Run()).To(Succeed())
		// This saltsim fails at confining, as it does on a machine that forbids it.
		options := saltsim.Options{Runtime: "process", Program: filepath.Join(folder, "unable")}
		wrapper := "#!/bin/sh\n[ \"$1\" != __confine ] && exec " + folder + "/saltsim \"$@\"\n"
		Expect(os.WriteFile(options.Program, []byte(wrapper), 0o755)).To(Succeed())
		step := "shell: touch " + filepath.Join(folder, "made")
		refusal := MatchError(ContainSubstring("use Options.Unconfined"))

		Expect(saltsim.Start(ctx, `nodes: {master: {setup: 'true'}}`, options)).Error().To(refusal)
		Expect(start(ctx, nodes, options).Run(ctx, step)).Error().To(refusal)
		Expect(filepath.Join(folder, "made")).NotTo(BeAnExistingFile())

		options.Unconfined = true
		Expect(start(ctx, nodes, options).Run(ctx, step)).Error().NotTo(HaveOccurred())
		Expect(filepath.Join(folder, "made")).To(BeARegularFile())
	})
})
