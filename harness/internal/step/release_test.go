package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("release", func() {
	It("lets a job go on that has been held", func(ctx SpecContext) {
		Play(ctx, `steps:
  - {salt: {tgt: minion, fun: cmd.run, arg: [saltsim-hold door], async: true}, keep: {HELD: jid}}
  - wait: {gate: door}
  - {name: found, salt: {tgt: minion, fun: saltutil.find_job, arg: ['@HELD@']}}
  - {name: open, release: door}
  - {name: gone, wait: {event: salt/job/@HELD@/ret/minion, where: {retcode: 0}, since: open}}`, `result: {step: found, matches: {minion: {jid: '@HELD@'}}}`, `progress: {step: gone}`)
	})

	It("refuses a name that is a path", func() {
		Expect(Problem(`release: ../x`)).To(MatchError(ContainSubstring("name of a gate")))
	})
})
