package pkg

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("dnf's version locks", func() {
	It("are read from the files of dnf5 and of dnf 4", func() {
		const dnf5 = `version = "1.0"
[[packages]]
name = "bash"
[[packages.conditions]]
key = "evr"
comparator = "="
value = "0:5.2.15-5.fc39"
`
		const dnf4 = "# Added lock on 2026-01-02\ncurl-minimal-0:7.76.1-26.el9.*\n!vim-2:9.0-1.el9.*\n"
		Expect(lockedVersions(dnf5, dnf4)).To(Equal(map[string]bool{"bash": true, "curl-minimal": true}))
	})

	It("are an error if dnf5's file is damaged", func() {
		Expect(lockedVersions("[[packages", "")).Error().To(MatchError(ContainSubstring("versionlock.toml")))
	})
})
