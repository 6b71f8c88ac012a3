package check_test

import (
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("log-lacks", "no line", `logged "oops" on 2 lines`, func(sound bool) result.Check {
	found := record.LogMatches{Check: "c", Lines: either(sound, 0, 2), First: either(sound, "", "oops")}
	return checking("idle: 1s", "log-lacks: {node: master, text: oops}").end("s").add(record.Entry{LogMatches: &found}).verdict("c")
})
