package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/reports/x/result"
)

// reproMinions keeps the reproduction of a core scenario under a minute.
const reproMinions = 200

func reproCommand() *cobra.Command {
	var o options
	var keep bool
	cmd := &cobra.Command{
		Use:   "repro NAME | ISSUE",
		Short: "Show one bug happening",
		Long: "Show one bug happening: on saltgo with its seeded defect, or on the Salt that --target names.\n" +
			"NAME is a scenario, a defect or a file; ISSUE is the number of a Salt issue.\n" +
			"Exits 0 if the bug showed and 1 if it did not.",
		Example: "  saltsim repro api-fd-leak\n  saltsim repro 69988 --target /opt/saltstack/salt\n  saltsim repro peer-publish --keep\n" +
			"  saltsim repro 68901 --target ./venv/bin --repeat 10\n  git bisect run saltsim repro my-bug.yaml --target ./venv/bin --bisect",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.repro(cmd.Context(), args[0], keep) },
	}
	o.addFlags(cmd, reproMinions)
	o.addTargetFlags(cmd)
	cmd.Flags().BoolVar(&keep, "keep", false, "leave the site up after the steps, until Ctrl-C, and print commands for it")
	cmd.Flags().IntVarP(&o.jobs, "jobs", "j", 1, "make up to `N` attempts side by side")
	o.addRepeatFlag(cmd)
	o.addBisect(cmd, exitPassed)
	return cmd
}

// findBug returns the scenario and, if the selector points at one of them, its defect.
func findBug(selector string) (catalog.Entry, string, error) {
	builtIn, err := catalog.BuiltIn()
	if err != nil {
		return catalog.Entry{}, "", broke(err)
	}
	for _, entry := range builtIn {
		for _, defect := range entry.Defects {
			if defect.Name == selector && entry.Name != selector || defect.Issue != 0 && strconv.Itoa(defect.Issue) == selector {
				return entry, defect.Name, nil
			}
		}
	}
	entries, err := catalog.Select([]string{selector})
	if err != nil {
		return catalog.Entry{}, "", err
	} else if len(entries) != 1 {
		return catalog.Entry{}, "", fmt.Errorf("%s selects %d scenarios, and repro shows one", selector, len(entries))
	}
	return entries[0], "", nil
}

func (o *options) repro(ctx context.Context, selector string, keep bool) error {
	if len(o.targets) > 1 {
		return errors.New("repro takes one --target; run sets several side by side")
	} else if keep && (o.repeat > 1 || o.bisect != "") {
		return errors.New("--keep waits for Ctrl-C, so it goes with neither --repeat nor --bisect")
	}
	entry, defect, err := findBug(selector)
	if err != nil {
		return err
	}
	defect = cmp.Or(o.defect, defect)
	seeded := o.onlyGo()
	if seeded && defect == "" && len(entry.Defects) > 0 {
		defect = entry.Defects[0].Name
	}
	var telling []string // the checks whose failure is the bug; any, if the scenario names none
	for _, known := range entry.Defects {
		if defect == "" || known.Name == defect {
			telling = append(telling, known.Fails)
		}
	}
	if fails := entry.Upstream.Fails; fails != "" && (defect == "" || len(telling) == 0) {
		telling = []string{fails}
	}
	if !seeded {
		defect = ""
	}
	t := o.newTrial(entry, defect, scenario.Control{})
	t.transports = t.transports[:1]
	rows := o.rowsOf(t)
	r, err := o.runnerFor(ctx, rows)
	if err != nil {
		return err
	}
	if describeBug(entry, defect); seeded && defect == "" && entry.Source.Dir == "" {
		fmt.Print("saltgo has no seeded defect for this bug. To see it, pass an affected Salt as --target.\n\n")
	}
	if keep {
		var release func()
		ctx, release = r.keepSite(ctx, rows[0].first(), telling)
		defer release()
	}
	err = r.playAll(ctx, rows)
	if err := r.finish(r.verdictOf(ctx, rows), err); err != nil {
		return err
	}
	return conclude(r.results, telling)
}

func describeBug(entry catalog.Entry, defect string) {
	fmt.Println(result.Plain(entry.Name + ": " + entry.Summary))
	if up := entry.Upstream; up.Issue != 0 {
		fmt.Println(result.Plain(fmt.Sprintf("Salt issue %d; affected: %s; fixed: %s",
			up.Issue, cmp.Or(strings.Join(up.Affected, ", "), "unknown"), cmp.Or(up.Fixed, "no release known"))))
	}
	if seeded, ok := defects.Lookup(defect); ok {
		kind := "Seeded defect"
		if seeded.Analogue {
			kind = "Seeded analogue (Go can only imitate Salt's mechanism)"
		}
		fmt.Printf("%s %s: %s\n", kind, seeded.Name, seeded.Summary)
	}
	fmt.Println()
}

// symptom is the telling check that failed, or else holds the verdict of them all.
func symptom(outcome result.Scenario, telling []string) result.Check {
	var verdicts []result.Verdict
	for _, c := range outcome.Checks {
		if len(telling) > 0 && !slices.Contains(telling, c.Name) {
			continue
		} else if c.Verdict == result.Fail {
			return c
		}
		verdicts = append(verdicts, c.Verdict)
	}
	return result.Check{Verdict: result.Worst(verdicts...)}
}

func conclude(attempts []result.Scenario, telling []string) error {
	var verdicts cell
	var shown result.Check
	for _, outcome := range attempts {
		c := symptom(outcome, telling)
		if verdicts = append(verdicts, c.Verdict); c.Verdict == result.Fail && shown.Name == "" {
			shown = c
		}
	}
	var count string
	if len(attempts) > 1 {
		count = fmt.Sprintf(" in %d of %d attempts", verdicts.count(result.Fail), len(attempts))
		if unknown := verdicts.count(result.Inconclusive); unknown > 0 {
			count += fmt.Sprintf(", and %d gave no verdict", unknown)
		}
	}
	switch verdict := verdicts.verdict(); {
	case verdict == result.Fail:
		fmt.Printf("\nThe bug showed%s. %s\n", count, result.Plain(shown.Name+": "+shown.Message))
		return nil
	case count != "":
		fmt.Printf("\nThe bug showed%s.\n", count)
	case verdict == result.Pass:
		fmt.Println("\nThe bug did not show.")
	default:
		fmt.Println("\nThe run cannot tell whether the bug is there.")
	}
	if verdicts.verdict() == result.Pass {
		return exitError{code: exitFailed}
	}
	return exitError{code: exitInconclusive}
}
