package fuzz_test

import (
	"testing"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

var (
	grains = value.NewMap("os", "Debian", "cpus", 4, "ipv4", []any{"10.1.2.3"},
		"roles", []any{"web", value.NewMap("db", "main")}, "ec2", value.NewMap("tags", value.NewMap("env", "a:b")))
	pillar     = value.NewMap("key", "secret")
	nodegroups = value.NewMap("webs", "web*", "pair", []any{"web1", "db1"}, "both", "N@webs and G@os:Debian",
		"either", "db1 or N@both", "loop", "N@loop", "none", []any{})
	ids = []string{"web1", "db1", "ü"}
)

// FuzzCompoundTarget checks what the master relies on: a minion that is sent the expanded target decides as the master
// did, a verdict from the id alone holds whatever the data, and "not" and parentheses mean what they say.
func FuzzCompoundTarget(f *testing.F) {
	for _, seed := range []string{
		"web1 or db* and G@os:Arch", "( web? or L@a,db1 ) not I@key:s*", "not not G|@ec2|tags|env|a:b", "N@either and not N@pair",
		"E@we(?=b) or P@os:(red|deb) or J@key:s.* or S@10.0.0.0/8", "N@loop", "N@none or [!a-v]eb[0-9]", "G@*:web and G@roles:db:m*",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		options := target.Options{Nodegroups: nodegroups}
		matcher, err := target.Compile(text, "compound", options)
		expanded, kind, expandErr := target.Expand(text, "compound", nodegroups)
		if (err == nil) != (expandErr == nil) {
			t.Fatalf("compiling says %v, and expanding %v", err, expandErr)
		}
		if err != nil {
			return
		}
		asSent, err := target.Compile(expanded, kind, target.Options{})
		if err != nil {
			t.Fatalf("a minion cannot read %q: %v", expanded, err)
		}
		negated, tooDeep := target.Compile("not ( "+text+" )", "compound", options)
		for _, id := range ids {
			start := time.Now()
			matches := matcher.Match(id, grains, pillar)
			if time.Since(start) > 100*time.Millisecond {
				t.Skip("a target that runs out of time matches nobody, and nor does its opposite")
			}
			if asSent.Match(id, grains, pillar) != matches {
				t.Fatalf("%s matches: %v, but not so as %q", id, matches, expanded)
			}
			if possible, certain := matcher.MatchID(id); certain && possible != matches || !certain && !matcher.NeedsData() {
				t.Fatalf("%s matches: %v, but by id alone possible %v, certain %v", id, matches, possible, certain)
			}
			if tooDeep == nil && negated.Match(id, grains, pillar) == matches {
				t.Fatalf("%s matches the target and its opposite alike", id)
			}
		}
	})
}
