package minioncache_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
)

var _ = Describe("A fleet", func() {
	It("expects minions without cached data unless their id rules them out", func() {
		fleet := minioncache.OpenFleet(fixture.MasterConfig(""))
		for _, id := range []string{"web1", "web2", "db1"} {
			Expect(fleet.Keys.Write(keystore.Accepted, id, "key")).To(Succeed())
		}
		Expect(fleet.Cache.SaveData("web1", minioncache.Data{Grains: fixture.YAMLMap("os: Debian")})).To(Succeed())
		query := minioncache.Query{Target: "web* and not G@os:Debian or L@gone", Type: "compound"}
		Expect(fleet.Select(query)).To(And(HaveField("Minions", []string{"web2"}), HaveField("Missing", []string{"gone"})))
		query.KnownOnly = true
		Expect(fixture.Must(fleet.Select(query)).Minions).To(BeEmpty())
	})
})
