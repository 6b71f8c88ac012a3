package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("damage", func() {
	for how, left := range map[string]any{"remove": "gone", "empty": "", "halve": "ab", "garble": "spoilt"} {
		It("can "+how+" the files of a folder", func(ctx SpecContext) {
			Play(ctx, `put: {victim/file: {text: abcd}}`)
			const look = `shell: "test -e victim || echo gone; grep -sqaP '\\x00' victim/file && echo spoilt || cat victim/file || true"`
			Expect(Result(ctx, `{faults: {damage: {node: master, path: 'vic*', how: `+how+`}}, `+look+`}`)).To(Equal(left))
		})
	}

	It("stays in the folder", func() {
		Expect(Problem(`{idle: 1s, faults: {damage: {node: master, path: ../x, how: remove}}}`)).To(MatchError(ContainSubstring("inside the host")))
	})
})
