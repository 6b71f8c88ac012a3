package check_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("cost", "used up to 3 s of CPU", "where the limit is 4", func(sound bool) result.Check {
	s := newStory("steps: [{name: small, shell: x}, {name: s, shell: x}]\nchecks: [{name: c, cost: {step: s, of: cpu, against: small, at-most: 2}}]")
	for step, seconds := range map[string]time.Duration{"small": 2, "s": either[time.Duration](sound, 3, 5)} {
		s.begin(step).add(record.Entry{Operation: &record.Operation{Step: step, CPU: seconds * time.Second, Memory: 1}}).end(step)
	}
	return s.verdict("c")
})

var _ = It("takes no command for cheap that was not measured", func() {
	s := checking("shell: x", "cost: {step: s, of: memory, at-most: 1GB}")
	Expect(s.gave("s", 0, "1").verdict("c")).To(says(result.Inconclusive, "not measured"))
})
