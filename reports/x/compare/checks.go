package compare

import (
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/reports/x/result"
)

// Check is one whose verdicts differ.
type Check struct {
	Name    string   `json:"name"`
	Outcome Outcome  `json:"outcome"`
	A       Verdicts `json:"a"`
	B       Verdicts `json:"b"`
}

// Verdicts counts the attempts of a run in which a check passed and failed.
type Verdicts struct {
	Attempts int `json:"attempts"`
	Passed   int `json:"passed"`
	Failed   int `json:"failed"`
	// Message is that of the gravest verdict.
	Message string `json:"message,omitempty"`

	gravest  result.Verdict
	failures []result.Check
}

func (v Verdicts) String() string {
	switch {
	case v.gravest == "":
		return "was not checked"
	case v.Failed > 0 && v.Attempts > 1:
		return fmt.Sprintf("failed in %d of %d attempts", v.Failed, v.Attempts)
	case v.Failed > 0:
		return "failed"
	case v.Passed > 0:
		return "passed"
	case v.gravest == result.Skip:
		return "was skipped"
	}
	return "was inconclusive"
}

// checksOf marks no check that fails alike in both runs, however often: then failing is within each run's own spread.
func checksOf(a, b attempts, byTransport bool) []Check {
	var names []string
	count := func(side attempts) map[string]Verdicts {
		all := map[string]Verdicts{}
		for _, outcome := range side.outcomes {
			for _, c := range outcome.Checks {
				name := c.Name
				if byTransport && c.Transport != "" {
					name += " (" + c.Transport + ")"
				}
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
				all[name] = all[name].with(c)
			}
		}
		return all
	}
	inA, inB := count(a), count(b)
	var checks []Check
	for _, name := range names {
		c := Check{Name: name, A: inA[name], B: inB[name]}
		switch judgedA, judgedB := c.A.Passed+c.A.Failed > 0, c.B.Passed+c.B.Failed > 0; {
		case c.B.Failed > 0 && c.A.Failed == 0 && judgedA:
			c.Outcome = Regression
		case c.B.Failed > 0 && !judgedA, judgedA && !judgedB:
			c.Outcome = Unjudged
		case c.A.Failed > 0 && c.B.Failed == 0:
			c.Outcome = Better
		case c.B.Failed > 0 && c.B.failures[0].FailsOtherwise(c.A.failures):
			c.Outcome = Unjudged
		default:
			continue
		}
		checks = append(checks, c)
	}
	return checks
}

func (v Verdicts) with(c result.Check) Verdicts {
	v.Attempts++
	switch c.Verdict {
	case result.Pass:
		v.Passed++
	case result.Fail:
		v.Failed, v.failures = v.Failed+1, append(v.failures, c)
	}
	if v.gravest == "" || result.Gravity(c.Verdict, v.gravest) < 0 {
		v.gravest, v.Message = c.Verdict, c.Message
	}
	return v
}
