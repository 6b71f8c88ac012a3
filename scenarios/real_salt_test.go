package scenarios_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("On real Salt", Label("real-salt"), func() {
	var salt string

	BeforeEach(func() {
		if salt = os.Getenv("SALTSIM_SALT"); salt == "" {
			Skip("SALTSIM_SALT does not name a directory of Salt's executables")
		}
	})

	onlyOn := func(series string) {
		version, err := exec.Command(filepath.Join(salt, "salt-master"), "--version").Output()
		Expect(err).NotTo(HaveOccurred())
		if !strings.Contains(string(version), " "+series+".") {
			Skip("this spec is about Salt " + series)
		}
	}

	It("1,000 virtual minions sign in and answer, also after two idle minutes", func(ctx SpecContext) {
		Expect(run(ctx, "idle-fleet", "--target", salt)).To(And(HaveField("Verdict", result.Pass), HaveField("Minions", 1000)))
	})

	It("peer-publish passes on 3006", func(ctx SpecContext) {
		onlyOn("3006")
		Expect(run(ctx, "peer-publish", "--target", salt, "--minions", "200").Verdict).To(Equal(result.Pass))
	})

	It("a stalled listener wedges 3008, and the flood alone does not", func(ctx SpecContext) {
		onlyOn("3008")
		Expect(run(ctx, "nested-publish-deadlock", "--target", salt, "--minions", "200").Checks).To(ContainElements(
			And(HaveField("Name", "returns-keep-flowing"), HaveField("Verdict", result.Pass)),
			And(HaveField("Name", "stalled-listener-blocks-nothing"), HaveField("Verdict", result.Fail),
				HaveField("Message", ContainSubstring("revived when the fault ended"))),
		))
	})
})
