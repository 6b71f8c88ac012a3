package site

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/sim/x/fleet"
)

func TestSite(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "site")
}

var _ = DescribeTable("A shard fits its host's limit of open files", func(limit, minions int) {
	Expect(shardSize(uint64(limit))).To(Equal(minions))
	Expect(fleet.CheckOpenFiles(minions, uint64(limit))).To(Succeed())
},
	Entry(nil, 1024, 384),
	Entry(nil, 4096, 1536),
	Entry(nil, 20000, 5000),
	Entry(nil, 1<<30, 5000),
)
