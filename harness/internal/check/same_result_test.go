package check_test

import "github.com/saltsim/saltsim/reports/x/result"

var _ = bothWays("same-result", "gave what step first gave", "gave 2", func(sound bool) result.Check {
	s := newStory("steps: [{name: first, shell: x}, {name: s, shell: x}]\nchecks: [{name: c, same-result: {step: s, as: first}}]")
	return s.begin("first").gave("first", 0, "1").begin("s").gave("s", 0, either(sound, "1", "2")).verdict("c")
})
