package combine

import (
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Proof is what is expected of a trial.
type Proof struct {
	Name string
	// Fails is the check that must fail, or "" if all must pass.
	Fails string
}

// Proofs makes a scenario whose checks are its proofs.
func Proofs(proofs []Proof, outcomes []result.Scenario) result.Scenario {
	whole := outcomes[0]
	if whole.Verdict == result.Skip {
		return whole
	}
	whole.Checks, whole.Records, whole.Seconds = nil, nil, 0
	var verdicts []result.Verdict
	for i, outcome := range outcomes {
		c := proofs[i].Judge(outcome)
		c.Name, c.Transport = proofs[i].Name, ""
		if c.Record == "" && len(outcome.Records) > 0 {
			c.Record = outcome.Records[0]
		}
		verdicts = append(verdicts, c.Verdict)
		whole.Checks, whole.Records = append(whole.Checks, c), append(whole.Records, outcome.Records...)
		whole.Seconds += outcome.Seconds
	}
	whole.Verdict = result.Worst(verdicts...)
	return whole
}

// Judge says whether a trial came out as expected.
func (p Proof) Judge(outcome result.Scenario) result.Check {
	if outcome.Verdict == result.Skip {
		return result.Check{Verdict: result.Inconclusive, Message: outcome.Reason}
	}
	if p.Fails == "" {
		if outcome.Verdict == result.Pass {
			return result.Check{Verdict: result.Pass, Message: fmt.Sprintf("all %d checks pass", len(outcome.Checks))}
		}
		c := outcome.Checks[slices.IndexFunc(outcome.Checks, func(c result.Check) bool { return c.Verdict == outcome.Verdict })]
		return result.Check{Verdict: c.Verdict, Message: c.Name + " should pass: " + c.Message, Evidence: c.Evidence, Record: c.Record}
	}
	caught := result.Check{Verdict: result.Inconclusive, Message: p.Fails + " was not judged"}
	for _, c := range outcome.Checks {
		switch {
		case c.Name == check.SiteCameUp && c.Verdict != result.Pass:
			return c
		case c.Name != p.Fails:
		case c.Verdict == result.Fail:
			caught = result.Check{Verdict: result.Pass, Message: c.Name + " fails: " + c.Message, Record: c.Record}
		case c.Verdict == result.Pass:
			return result.Check{Verdict: result.Fail, Message: c.Name + " should fail on " + c.Transport + ", but passes: " + c.Message, Record: c.Record}
		default:
			return result.Check{Verdict: c.Verdict, Message: c.Name + " should fail: " + c.Message, Evidence: c.Evidence, Record: c.Record}
		}
	}
	return caught
}
