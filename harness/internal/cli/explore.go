package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/explore"
	"github.com/saltsim/saltsim/harness/internal/run/folder"
	"github.com/saltsim/saltsim/reports/x/result"
)

// defaultBudget is that of an exploration which is given no end.
const defaultBudget = 10 * time.Minute

func exploreCommand() *cobra.Command {
	var o options
	var wanted explore.Options
	var known string
	cmd := &cobra.Command{
		Use:   "explore",
		Short: "Look for bugs with random schedules of operations and faults",
		Long: "Draw sites and schedules from a seed, break and heal them, and judge them by invariants. A failure is replayed,\n" +
			"shrunk, and written as a scenario. Exits 1 for a finding that replayed, and 3 if too few schedules gave a verdict.",
		Example: "  saltsim explore --target 3008.2 --budget 1h\n  saltsim explore --defect api-fd-leak --seed 7\n" +
			"  saltsim explore --site /etc/salt --target 3006.27 --target 3008.2 --known known.yaml",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if wanted.Schedules < 0 || wanted.Budget < 0 {
				return errors.New("--schedules and --budget must be positive")
			} else if wanted.Schedules == 0 {
				wanted.Budget = cmp.Or(wanted.Budget, defaultBudget)
			}
			if !cmd.Flags().Changed("seed") {
				wanted.Seed = rand.Uint64N(1e9)
			}
			if known != "" {
				if wanted.Known, err = explore.ReadKnown(known); err != nil {
					return err
				}
			}
			return o.explore(cmd.Context(), wanted)
		},
	}
	addRuntimeFlags(cmd, &o.Options)
	o.addTargetFlags(cmd)
	flags := cmd.Flags()
	flags.Uint64Var(&wanted.Seed, "seed", 0, "the seed `N` that draws the schedules (default: a new one)")
	flags.DurationVar(&wanted.Budget, "budget", 0, "begin nothing new after `DURATION` (default 10m, without --schedules)")
	flags.IntVar(&wanted.Schedules, "schedules", 0, "play at most `N` schedules")
	flags.StringVar(&known, "known", "", "a `FILE` of signatures that are no news")
	flags.IntVarP(&o.Jobs, "jobs", "j", 2, "run up to `N` sites side by side")
	flags.StringVar(&o.Out, "out", "saltsim-out", "`DIR` for explore.json, the findings and the report")
	o.Repeat, o.Seed, cmd.PreRunE = 1, 1, o.prepare
	return cmd
}

func (o *options) explore(ctx context.Context, wanted explore.Options) error {
	// Many short sites start much sooner as processes.
	if o.Runtime == "auto" {
		o.Runtime = ""
	}
	progress, terminal := newProgress(), newTerminal()
	display := progress.display()
	display.Progress = func(string, string, int, int) {}
	example, err := explore.Example(&o.Options)
	if err != nil {
		return broke(err)
	}
	r, err := o.NewRunner(ctx, display, example)
	if err != nil {
		return err
	}
	progress.say("exploring with --seed %d", wanted.Seed)
	wanted.Status = func(s explore.Status) {
		text := fmt.Sprintf(": %s, %s, %d being shrunk", result.Count(s.Schedules, "schedule"), result.Count(s.Findings, "finding"), s.Shrinking)
		if s.Left > 0 {
			text += fmt.Sprintf(", %s left", s.Left)
		}
		progress.show("exploring", text)
	}
	wanted.Found = func(f explore.Finding) {
		verdict := map[bool]result.Verdict{true: result.Fail, false: result.Inconclusive}[f.Hits > 0]
		progress.aside(func() {
			terminal.Line(verdict, f.Signature)
			fmt.Println(result.PlainLines(fmt.Sprintf("  %s\n  %s\n  %s in %s", f.Sentence, f.Rate(), result.Count(f.Steps, "step"), filepath.Join(o.Out, f.Scenario))))
		})
	}
	report, problem := explore.Run(ctx, r, wanted)
	progress.clear()
	summary := report.Summary()
	if ctx.Err() != nil {
		summary.Verdict = result.Worst(summary.Verdict, result.Inconclusive)
	}
	if unreached := report.Unreached(); len(unreached) > 0 {
		fmt.Println("Not reached: " + strings.Join(unreached, ", ") + ".")
	}
	terminal.Line(summary.Verdict, summary.Message)
	r.Results = report.Outcomes()
	return cmp.Or(broke(folder.WriteExploration(o.Out, report)), finish(r, summary.Verdict, problem), exitWith(summary.Verdict))
}
