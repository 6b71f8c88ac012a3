package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("salt-ssh", func() {
	It("has a roster and a key that let a master into each sshd", func(ctx SpecContext) {
		Expect(Result(ctx, `shell: |
  ssh -i ssh/key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p $(sed -n 's/ *port: //p' etc/roster) 127.0.0.1 echo in`)).To(Equal("in"))
	})

	It("is refused on a Salt that lacks the tool, or without such a node", func(ctx SpecContext) {
		Expect(Refusal(ctx, `salt-ssh: {tgt: sshd, fun: test.ping}`)).To(MatchError("saltgo has no salt-ssh"))
		Expect(Problem(`salt-ssh: {tgt: minion, fun: test.ping}`)).To(MatchError(ContainSubstring("no node with the role sshd")))
	})
})
