package target_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

var _ = Describe("Targets", func() {
	const (
		grains = `{os: Debian, cpus: 4, ipv4: [10.1.2.3], roles: [web, {db: main}], ec2: {tags: {env: "a:b"}}}`
		groups = `{web: web*, pair: [web1, web2], both: N@web and not N@dbs, dbs: db1 db2, loop: N@loop}`
	)
	compile := func(tgtType string, tgt any) (*target.Matcher, error) {
		return target.Compile(tgt, tgtType, target.Options{Nodegroups: fixture.YAMLMap(groups)})
	}

	DescribeTable("match", func(tgtType string, tgt any, want bool) {
		Expect(fixture.Must(compile(tgtType, tgt)).Match("web1", fixture.YAMLMap(grains), fixture.YAMLMap("{key: Secret}"))).To(Equal(want))
	},
		EntryDescription("%s %v: %v"),
		Entry(nil, "glob", "web[0-9]", true), Entry(nil, "glob", "WEB*", false),
		Entry(nil, "pcre", `we(?=b)`, true), Entry(nil, "pcre", "eb1", false),
		Entry(nil, "list", "a,web1", true), Entry(nil, "list", []any{"web"}, false),
		Entry(nil, "grain", "os:deb*", true), Entry(nil, "grain", "cpus:4", true), Entry(nil, "grain", "os", false),
		Entry(nil, "grain", "roles:db:main", true), Entry(nil, "grain", "ec2:tags:env:a:b", true),
		Entry(nil, "grain", "ec2:tags", true), Entry(nil, "grain", "ec2:*:env:a*", true), Entry(nil, "grain", "*:web", true),
		Entry(nil, "grain_pcre", "os:(red|deb)", true),
		Entry(nil, "pillar", "key:s*", true), Entry(nil, "pillar_exact", "key:s*", false),
		Entry(nil, "ipcidr", "10.0.0.0/8", true), Entry(nil, "ipcidr", "10.1.2.4", false),
		Entry(nil, "nodegroup", "both", true), Entry(nil, "nodegroup", "pair", true), Entry(nil, "nodegroup", "dbs", false),
		Entry(nil, "compound", "web1 or db* and G@os:Arch", true),
		Entry(nil, "compound", "( web1 or db* ) and G@os:Arch", false),
		Entry(nil, "compound", "web* not I@key:secret", false),
		Entry(nil, "compound", "not not G|@ec2|tags|env|a:b", true),
	)

	DescribeTable("refuse", func(tgtType, tgt, cause string) {
		_, err := compile(tgtType, tgt)
		Expect(err).To(MatchError(ContainSubstring(cause)))
	},
		EntryDescription("%[1]s: %[3]s"),
		Entry(nil, "compound", "a b", `before "b"`), Entry(nil, "compound", "( a", "not closed"),
		Entry(nil, "compound", strings.Repeat("not ", 200)+"a", "limit"),
		Entry(nil, "nodegroup", "loop", "loop -> loop"), Entry(nil, "nodegroup", "nope", "unavailable"),
		Entry(nil, "ipcidr", "10.0.0.1/8", "Invalid IP"), Entry(nil, "range", "%a", "not available"),
	)

	It("expands nodegroups for minions", func() {
		tgt, tgtType, err := target.Expand("both", "nodegroup", fixture.YAMLMap(groups))
		Expect(tgt, err).To(HaveExactElements("(", "web*", ")", "and", "not", "(", "L@db1,db2", ")"))
		Expect(tgtType).To(Equal("compound"))
	})
})

var _ = It("A target's pattern has a limit, but a list of ids has none", func() {
	long := strings.Repeat("a,", 1<<18)
	Expect(target.Compile(long, "pcre", target.Options{})).Error().To(MatchError(ContainSubstring("256 KiB")))
	Expect(target.Compile("L@"+long, "compound", target.Options{})).NotTo(BeNil())
})
