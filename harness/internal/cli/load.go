package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/host/thrift"
	"github.com/saltsim/saltsim/harness/internal/load"
	"github.com/saltsim/saltsim/harness/internal/load/metrics"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/step"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/scenarios/plans"
)

const defaultPlan = "steady"

type loadOptions struct {
	options
	deploymentOptions
	duration      time.Duration
	profile       string
	thresholds    []string
	search        load.Search
	recoveryLimit time.Duration
	varied        []string
	metrics       string
	server        *metrics.Server
}

func loadCommand() *cobra.Command {
	var o loadOptions
	cmd := &cobra.Command{
		Use:   "load [PLAN]",
		Short: "Load-test a master: one that saltsim starts, or one that is running",
		Long: "Put a master under a fleet of virtual minions and a workload, and judge the figures by thresholds.\n" +
			"PLAN is a scenario file with a load step, or a preset:\n\n" + describePresets(),
		Example: "  saltsim load --minions 2000 --duration 30s --threshold 'ping.p99<2s'\n" +
			"  saltsim load --target /opt/saltstack/salt --find-capacity\n" +
			"  saltsim load --target /opt/saltstack/salt --vary master.worker_threads=3,5,10\n" +
			"  saltsim load sign-in-storm --master 127.0.0.1:4506 --minions 500 --pid \"$(cat /run/salt-master.pid)\"",
		ValidArgsFunction: cobra.FixedCompletions(plans.Names(), cobra.ShellCompDirectiveDefault),
		RunE:              o.load,
	}
	o.options.addFlags(cmd, 0)
	o.addTargetFlags(cmd)
	o.deploymentOptions.addFlags(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&o.duration, "duration", 0, "for how long, `D`, the workload or each level of a search runs, in place of the plan's own")
	flags.StringVar(&o.profile, "profile", "", "what the minions look like and their jobs cost: a built-in profile or a `FILE`")
	flags.StringArrayVar(&o.thresholds, "threshold", nil, "fail unless a `LIMIT` such as 'ping.p99<2s' holds; may be repeated")
	flags.StringVar(&o.search.Of, "find-capacity", "", "step up the `fleet|rate` until a threshold breaks; the fleet goes up to --minions")
	flags.Lookup("find-capacity").NoOptDefVal = load.Fleet
	flags.Float64Var(&o.search.Step, "step", 0, "add `N` minions, or N times the plan's rates, at each level (default: grow by half)")
	flags.DurationVar(&o.recoveryLimit, "recovery-limit", load.DefaultRecoveryLimit, "how long, `D`, the master gets to recover from the level that broke")
	flags.StringArrayVar(&o.varied, "vary", nil, "run the plan for each value of `KEY=V1,V2`, such as master.worker_threads=3,5,10; may be repeated")
	flags.StringVar(&o.metrics, "metrics", "", "serve Prometheus metrics at /metrics on `HOST:PORT`")
	completeFlag(cmd, "find-capacity", load.Fleet, load.Rate)
	return cmd
}

func describePresets() string {
	var lines []string
	for _, name := range plans.Names() {
		if entry, err := catalog.SelectPlan(name); err == nil {
			lines = append(lines, fmt.Sprintf("  %-15s %s", name, entry.Summary))
		}
	}
	return strings.Join(lines, "\n")
}

func (o *loadOptions) load(cmd *cobra.Command, args []string) error {
	thrift.Assist()
	// A flag whose value is optional takes it only after an equals sign, and people write it without.
	if at := slices.IndexFunc(args, func(arg string) bool { return arg == load.Fleet || arg == load.Rate }); at >= 0 && o.search.Of != "" {
		o.search.Of, args = args[at], slices.Concat(args[:at], args[at+1:])
	}
	if len(args) > 1 {
		return fmt.Errorf("load takes one plan, not %d", len(args))
	}
	entry, err := catalog.SelectPlan(cmp.Or(strings.Join(args, ""), defaultPlan))
	if err != nil {
		return err
	}
	if err := errors.Join(o.validateLoad(cmd, entry), o.deploymentOptions.validate(cmd)); err != nil {
		return err
	}
	variants, err := run.Vary(o.SingleTrial(entry, o.Defect), o.varied)
	if err != nil {
		return err
	}
	largest, err := o.checkVariants(variants)
	if err != nil {
		return err
	}
	if o.metrics != "" {
		listener, err := net.Listen("tcp", o.metrics)
		if err != nil {
			return fmt.Errorf("--metrics: %w", err)
		}
		o.server = metrics.Serve(listener)
		defer o.server.Close()
		newProgress().say("metrics are at http://%s/metrics", listener.Addr())
	}
	if o.master != "" {
		return o.loadDeployment(cmd.Context(), variants, largest)
	}
	view := &loadView{progress: newProgress()}
	r, err := o.NewRunner(cmd.Context(), view.display(), variants...)
	if err != nil {
		return err
	}
	return o.playPlan(cmd.Context(), r, view, variants, nil)
}

// checkVariants returns the plan of the one with the largest fleet.
func (o *loadOptions) checkVariants(variants []run.Trial) (largest *scenario.Scenario, err error) {
	for _, variant := range variants {
		wanted, err := variant.Scenario()
		if err == nil {
			err = errors.Join(o.checkThresholds(wanted), o.checkSearch(wanted))
		}
		if err != nil && variant.Label() != "" {
			return nil, fmt.Errorf("with %s: %w", variant.Label(), err)
		} else if err != nil {
			return nil, err
		}
		if largest == nil || wanted.VirtualMinions() > largest.VirtualMinions() {
			largest = wanted
		}
	}
	return largest, nil
}

// validateLoad also turns the flags that stand for parameters into settings.
func (o *loadOptions) validateLoad(cmd *cobra.Command, entry catalog.Entry) error {
	problems := []error{oneOf("--find-capacity value", o.search.Of, []string{load.Fleet, load.Rate})}
	if len(o.Targets) > 1 {
		problems = append(problems, errors.New("load takes one --target; run it for each, and give the folders to saltsim compare"))
	}
	if cmd.Flags().Changed("duration") && o.duration <= 0 {
		problems = append(problems, fmt.Errorf("--duration must be positive, not %s", o.duration))
	}
	if step := o.search.Step; cmd.Flags().Changed("step") && (o.search.Of == "" || !(step > 0) || o.search.Of == load.Fleet && step != math.Trunc(step)) {
		problems = append(problems, errors.New("--step goes with --find-capacity, and is above zero and, for the fleet, whole"))
	}
	if cmd.Flags().Changed("recovery-limit") && (o.search.Of == "" || o.recoveryLimit <= 0) {
		problems = append(problems, errors.New("--recovery-limit goes with --find-capacity, and is above zero"))
	}
	if o.master != "" && slices.ContainsFunc(o.varied, func(setting string) bool {
		return strings.HasPrefix(setting, "master.") || strings.HasPrefix(setting, "master=")
	}) {
		problems = append(problems, errors.New("--vary cannot change the options of a running master"))
	}
	for _, flag := range []string{"duration", "profile"} {
		if _, has := entry.Params[flag]; cmd.Flags().Changed(flag) && !has {
			problems = append(problems, fmt.Errorf("--%s sets the parameter %[1]s, which the plan lacks; add it to params and use it as $%[1]s", flag))
		} else if cmd.Flags().Changed(flag) {
			o.Set = append(o.Set, flag+"="+cmd.Flags().Lookup(flag).Value.String())
		}
	}
	if _, sized := o.Settings()[run.MinionsParam]; o.search.Of == load.Fleet && !sized {
		if _, has := entry.Params[run.MinionsParam]; o.master != "" {
			problems = append(problems, errors.New("on a running master, --find-capacity needs --minions: the most that it may try"))
		} else if has {
			o.Set = append(o.Set, fmt.Sprint(run.MinionsParam, "=", run.LargestFleet()))
		}
	}
	return errors.Join(append(problems, o.CheckSettings([]catalog.Entry{entry}))...)
}

func (o *loadOptions) checkThresholds(wanted *scenario.Scenario) error {
	var problems []error
	for _, text := range o.thresholds {
		var t plan.Threshold
		if err := t.UnmarshalText([]byte(text)); err != nil {
			problems = append(problems, fmt.Errorf("--threshold: %w", err))
		} else if err := t.Fits(wanted); err != nil {
			problems = append(problems, fmt.Errorf("--threshold %s: %w", t.Text, err))
		} else if t.IsOfDaemon() && o.master != "" && o.pid == 0 {
			problems = append(problems, fmt.Errorf("--threshold %s needs --pid", t.Text))
		}
	}
	return errors.Join(problems...)
}

func (o *loadOptions) checkSearch(wanted *scenario.Scenario) error {
	steps := plan.StepsOf(wanted)
	switch {
	case o.search.Of == "":
	case len(steps) > 1:
		return fmt.Errorf("--find-capacity needs a plan with one load step, and %s has %d", wanted.Name, len(steps))
	case o.search.Of == load.Rate && !slices.ContainsFunc(plan.OperationsOf(wanted), func(op plan.Operation) bool { return op.PerSecond(1, 1) > 0 }):
		return fmt.Errorf("--find-capacity=rate needs an operation with a rate, and %s has none", wanted.Name)
	case len(o.search.Stages(steps[0].Workload, wanted.VirtualMinions())) > load.MaxLevels:
		return fmt.Errorf("--step %g makes more than %d levels", o.search.Step, load.MaxLevels)
	}
	return nil
}

func (o *loadOptions) playPlan(ctx context.Context, r *run.Runner, view *loadView, variants []run.Trial, deployment *site.Deployment) error {
	options := step.LoadOptions{Thresholds: o.thresholds, Search: o.search, RecoveryLimit: o.recoveryLimit, Show: func(status load.Status) {
		if view.show(status); o.server != nil {
			o.server.Show(status)
		}
	}}
	var verdicts []result.Verdict
	for i, variant := range variants {
		if ctx.Err() != nil && i > 0 {
			return finish(r, result.Worst(verdicts...), exitError{exitInconclusive, errInterrupted})
		} else if variant.Label() != "" {
			view.say("run %d of %d", i+1, len(variants))
		}
		outcome, err := r.PlayLoad(ctx, variant, options, deployment)
		view.close()
		if err != nil {
			return finish(r, result.Inconclusive, err)
		}
		outcome.Command = o.Command
		if outcome.Load != nil {
			newTerminal().Load(outcome.Load)
		}
		// Unlike the runner's display, this shows the checks of a variant that passed.
		r.Results, verdicts = append(r.Results, outcome), append(verdicts, result.Worst(outcome.Verdict))
		newTerminal().Scenario(outcome)
	}
	if len(variants) > 1 {
		fmt.Println()
		newTerminal().Table(result.Run{Scenarios: r.Results}.Varied().Table())
	}
	verdict := result.Worst(verdicts...)
	return cmp.Or(finish(r, verdict, nil), exitWith(verdict))
}
