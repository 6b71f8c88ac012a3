package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/reports/x/result"
)

// reproMinions keeps the reproduction of a core scenario under a minute.
const reproMinions = 200

// reproduction has the flags that only repro takes.
type reproduction struct {
	keep, fixed bool
	// aims is set if the user leaves the choice of Salt to the command.
	aims bool
}

func reproCommand() *cobra.Command {
	var o options
	var r reproduction
	cmd := &cobra.Command{
		Use:   "repro NAME | ISSUE",
		Short: "Show one bug happening",
		Long: "Show one bug happening: on the Salt that --target names, else on saltgo with its seeded defect, else on an\n" +
			"affected release, which is fetched. " +
			"NAME is a scenario, a defect or a file; ISSUE is the number of a Salt issue.\n" +
			"Exits 0 if the bug showed and 1 if it did not; with --fixed, 0 if it is gone.",
		Example: "  saltsim repro 68901\n  saltsim repro 68901 --fixed\n  saltsim repro 69988 --target /opt/saltstack/salt\n  saltsim repro peer-publish --keep\n" +
			"  saltsim repro 68901 --target ./venv/bin --repeat 10\n  git bisect run saltsim repro my-bug.yaml --target ./venv/bin --bisect",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.aims = !cmd.Flags().Changed("target") && !cmd.Flags().Changed("minion-target") && o.bisect == ""
			return o.repro(cmd.Context(), args[0], r)
		},
	}
	o.addFlags(cmd, reproMinions)
	o.addTargetFlags(cmd)
	cmd.Flags().BoolVar(&r.keep, "keep", false, "leave the site up after the steps, until Ctrl-C, and print commands for it")
	cmd.Flags().BoolVar(&r.fixed, "fixed", false, "show that the bug is gone: on the release that has the fix, or on saltgo without its defect")
	cmd.Flags().IntVarP(&o.Jobs, "jobs", "j", 1, "make up to `N` attempts side by side")
	o.addRepeatFlag(cmd)
	o.addBisect(cmd, exitPassed)
	return cmd
}

func (o *options) repro(ctx context.Context, selector string, asked reproduction) (err error) {
	if len(o.Targets) > 1 {
		return errors.New("repro takes one --target; run sets several side by side")
	} else if asked.fixed && (o.Defect != "" || o.bisect != "") {
		return errors.New("--fixed goes with neither --defect nor --bisect; --bisect=fix looks for the commit with the fix")
	} else if asked.keep && (o.Repeat > 1 || o.bisect != "") {
		return errors.New("--keep waits for Ctrl-C, so it goes with neither --repeat nor --bisect")
	}
	var choice string
	if asked.aims {
		if choice, err = o.AimAtBug(selector, asked.fixed); err != nil {
			return err
		}
	}
	bug, err := o.FindBug(selector, asked.fixed)
	if err != nil {
		return err
	}
	progress := newProgress()
	if choice != "" {
		progress.say("%s", choice)
	}
	r, err := o.RunnerFor(ctx, progress.display(), bug.Rows)
	if err != nil {
		return err
	}
	describeBug(bug.Entry, bug.Defect)
	if o.OnlyGo() && len(bug.Entry.Defects) == 0 && bug.Defect == "" && bug.Entry.Source.Dir == "" && choice == "" {
		fmt.Print("saltgo has no seeded defect for this bug. To see it, pass an affected Salt as --target.\n\n")
	}
	if asked.keep {
		var release func()
		ctx, release = keepSite(ctx, r, bug, progress)
		defer release()
	}
	err = r.PlayAll(ctx, bug.Rows)
	if err := finish(r, r.VerdictOf(ctx, bug.Rows), err); err != nil {
		return err
	}
	verdicts, shown := bug.Seen(r.Results)
	if verdicts.Verdict() == result.Pass && !bug.CanClear() {
		fmt.Println("\nThe check passed, but it has never been seen to fail on a real Salt, so this run cannot clear yours.")
		if tried := bug.Entry.Upstream.Tried; tried != "" {
			fmt.Println("What was tried:", result.Plain(tried))
		}
		return exitError{code: exitInconclusive}
	}
	err = conclude(verdicts, shown)
	if code := exitOf(err).code; asked.fixed && code == exitPassed {
		return exitError{code: exitFailed}
	} else if asked.fixed && code == exitFailed {
		return nil
	}
	return err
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

func conclude(verdicts combine.Attempts, shown result.Check) error {
	var count string
	if len(verdicts) > 1 {
		count = fmt.Sprintf(" in %d of %d attempts", verdicts.Count(result.Fail), len(verdicts))
		if unknown := verdicts.Count(result.Inconclusive); unknown > 0 {
			count += fmt.Sprintf(", and %d gave no verdict", unknown)
		}
	}
	switch verdict := verdicts.Verdict(); {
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
	if verdicts.Verdict() == result.Pass {
		return exitError{code: exitFailed}
	}
	return exitError{code: exitInconclusive}
}
