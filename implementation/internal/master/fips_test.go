package master_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
)

var _ = Describe("fips_mode", func() {
	const sha224 = "encryption_algorithm: OAEP-SHA224\nsigning_algorithm: PKCS1v15-SHA224\n"

	DescribeTable("serves a minion that uses SHA-224", func(install func() salttest.Install, options string) {
		GinkgoT().Setenv("GODEBUG", os.Getenv("GODEBUG")+",fips140=on")
		site := salttest.NewMaster(salttest.Go(), "fips_mode: True\ntimeout: 60")
		site.Write("pillar/top.sls", "base: {'*': [a]}")
		site.Write("pillar/a.sls", "a: b")
		site.Start().AddMinion(install(), "web", options).Start()
		Expect(site.Run("salt", "web", "match.pillar", "a:b", "--out=json").Stdout).To(MatchJSON(`{"web": true}`))
	}, Entry("ours", salttest.Go, "fips_mode: True"), Entry("Salt's", Label("real-salt"), salttest.Real, sha224))

	It("does not let in a minion that uses SHA-1", func() {
		r := start("fips_mode: True")
		Expect(r.keys.Write(keystore.Accepted, "old", salttest.Key().Public().PEM())).To(Succeed())
		Expect(r.applicant("old").TrySignIn(r.ctx)).To(MatchError(ContainSubstring("algo")))
	})
})
