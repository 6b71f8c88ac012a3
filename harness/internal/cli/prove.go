package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
)

// proveMinions is enough for every defect of a core scenario to show, and a proof takes many runs.
const proveMinions = 50

func proveCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "prove [NAME | @TAG | PATH ...]",
		Short: "Show that scenarios catch their seeded defects",
		Long: "Show that each scenario passes on saltgo, that each of its defects fails the named check, and that its\n" +
			"controls, which lack the bug's trigger, pass with the defect on. With no argument, proves all that have defects.",
		Example: "  saltsim prove @core\n  saltsim prove api-fd-leak\n  saltsim prove --jobs 4",
		RunE:    func(cmd *cobra.Command, args []string) error { return o.prove(cmd.Context(), args) },
	}
	o.addFlags(cmd, proveMinions)
	o.addSuiteFlags(cmd)
	return cmd
}

// proof is a trial and what is expected of it.
type proof struct {
	trial
	name string
	// fails is the check that must fail, or "" if all must pass.
	fails string
}

func (o *options) proofsOf(entry catalog.Entry) []proof {
	add := func(proofs []proof, name, variant, fails string, t trial) []proof {
		t.variant = variant
		return append(proofs, proof{t, name, fails})
	}
	proofs := add(nil, "no defect", "sound", "", o.newTrial(entry, "", scenario.Control{}))
	for _, defect := range entry.Defects {
		variant := "defect-" + defect.Name
		proofs = add(proofs, "defect "+defect.Name, variant, defect.Fails, o.newTrial(entry, defect.Name, scenario.Control{}))
		for i, control := range defect.Controls {
			name := fmt.Sprintf("defect %s, control %q", defect.Name, control.Name)
			proofs = add(proofs, name, fmt.Sprintf("%s-control-%d", variant, i+1), "", o.newTrial(entry, defect.Name, control))
		}
	}
	return proofs
}

func (o *options) prove(ctx context.Context, selectors []string) error {
	entries, err := selectOrAll(selectors)
	if err != nil {
		return err
	}
	var problems []error
	entries = slices.DeleteFunc(entries, func(e catalog.Entry) bool { return len(e.Defects) == 0 && !e.ByName })
	for _, entry := range entries {
		if len(entry.Defects) == 0 {
			problems = append(problems, fmt.Errorf("%s names no defect, so there is nothing to prove", entry.Name))
		}
	}
	if len(problems) > 0 {
		return errors.Join(problems...)
	} else if entries, err = o.takeShard(entries); err != nil {
		return err
	}
	var rows []row
	for _, entry := range entries {
		rows = append(rows, row{proofs: o.proofsOf(entry), proving: true})
	}
	return o.judgeAll(ctx, rows)
}

// joinProofs makes a scenario whose checks are its proofs.
func joinProofs(proofs []proof, outcomes []result.Scenario) result.Scenario {
	whole := outcomes[0]
	if whole.Verdict == result.Skip {
		return whole
	}
	whole.Checks, whole.Records, whole.Seconds = nil, nil, 0
	var verdicts []result.Verdict
	for i, outcome := range outcomes {
		c := proofs[i].judge(outcome)
		if c.Name, c.Transport = proofs[i].name, ""; c.Record == "" && len(outcome.Records) > 0 {
			c.Record = outcome.Records[0]
		}
		verdicts = append(verdicts, c.Verdict)
		whole.Checks, whole.Records = append(whole.Checks, c), append(whole.Records, outcome.Records...)
		whole.Seconds += outcome.Seconds
	}
	whole.Verdict = result.Worst(verdicts...)
	return whole
}

func (p proof) judge(outcome result.Scenario) result.Check {
	if outcome.Verdict == result.Skip {
		return result.Check{Verdict: result.Inconclusive, Message: outcome.Reason}
	}
	if p.fails == "" {
		if outcome.Verdict == result.Pass {
			return result.Check{Verdict: result.Pass, Message: fmt.Sprintf("all %d checks pass", len(outcome.Checks))}
		}
		c := outcome.Checks[slices.IndexFunc(outcome.Checks, func(c result.Check) bool { return c.Verdict == outcome.Verdict })]
		return result.Check{Verdict: c.Verdict, Message: c.Name + " should pass: " + c.Message, Evidence: c.Evidence, Record: c.Record}
	}
	caught := result.Check{Verdict: result.Inconclusive, Message: p.fails + " was not judged"}
	for _, c := range outcome.Checks {
		switch {
		case c.Name == check.SiteCameUp && c.Verdict != result.Pass:
			return c
		case c.Name != p.fails:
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
