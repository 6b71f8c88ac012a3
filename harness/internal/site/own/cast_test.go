package own_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

var _ = Describe("A site's minions", func() {
	var site own.Site
	for i := range 9 {
		id := fmt.Sprintf("node%d.example.com", i)
		site.Roster.Members = append(site.Roster.Members, own.Member{ID: id, Grains: value.NewMap("id", id, "role", "web")})
	}

	DescribeTable("lend their ids, unless the scenario knows a minion by its own", func(steps string, keepsNode, keepsFleet bool) {
		text := []byte("{format: 1, name: a, nodes: {master: {}, minion: {count: 2}, fleet: {virtual: 3}}, steps: [" + steps + "]}")
		written, err := catalog.Parse("spec", text, nil)
		Expect(err).NotTo(HaveOccurred())
		cast, err := site.Cast(text, nil, written)
		Expect(err).NotTo(HaveOccurred())
		played, err := catalog.Parse("spec", cast.Text, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(played.NodesWith(scenario.Minion)).To(And(HaveLen(2), HaveEach(Satisfy(func(n scenario.Node) bool {
			return strings.HasPrefix(n.Name, "minion") == keepsNode && cast.Real[n.Name].Grains.Has("role")
		}))))
		Expect(cast.Virtual["fleet"]).To(And(HaveLen(3), HaveEach(Satisfy(func(m fleet.Member) bool { return (m.ID == "") == keepsFleet }))))
	},
		Entry(nil, "{salt: {tgt: '*', fun: test.ping}}, {restart: minion-1}, {salt-call: {node: minion-2, fun: test.ping}}", false, false),
		Entry(nil, "{salt: {tgt: 'minion-*', fun: test.ping}}", true, false),
		Entry(nil, "{salt: {tgt: sim-00002, fun: test.ping}}", false, true),
		Entry(nil, "{salt: {tgt: '?i*', fun: test.ping}}", true, true),
	)
})
