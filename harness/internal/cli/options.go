package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// The most that --repeat and --jobs take.
const (
	maxAttempts = 1000
	maxJobs     = 64
)

const grainsUsage = "your site's minions: a `FILE` with what salt '*' grains.items --static --out=yaml prints (default: its minion data cache)"

// options are the flags of the commands that run scenarios.
type options struct {
	run.Options
	shard, bisect string
	// playsHistory is set if the command names that tag.
	playsHistory bool
}

// addFlags gives --minions the command's default for the core scenarios; 0 leaves the size to each.
func (o *options) addFlags(cmd *cobra.Command, minions int) {
	flags := cmd.Flags()
	addRuntimeFlags(cmd, &o.Options)
	flags.IntVar(&o.Minions, "minions", minions, "size of the fleet, `N` virtual minions, in place of the scenario's own")
	flags.StringVar(&o.Transport, "transport", "", "`zeromq|tcp|ws`, in place of the scenario's own")
	flags.StringArrayVar(&o.Set, "set", nil, "set a scenario's parameter: `KEY=VALUE`; may be repeated")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed `N` of the virtual minions' grains")
	flags.StringVar(&o.Out, "out", "saltsim-out", "`DIR` for the results, the report, the records and the logs")
	flags.StringArrayVar(&o.States, "states", nil, "serve the state tree in `DIR`, below the scenario's own files; may be repeated")
	flags.StringArrayVar(&o.Pillar, "pillar", nil, "serve the pillar tree in `DIR`, below the scenario's own files; may be repeated")
	completeFlag(cmd, "transport", scenario.Transports...)
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completeScenarios
	}
	o.Targets, o.Jobs, o.Repeat = []string{"go"}, 1, 1
	cmd.PreRunE = o.prepare
}

// prepare checks the flags, and reads the site that they name.
func (o *options) prepare(cmd *cobra.Command, _ []string) error {
	o.MinionsGiven = cmd.Flags().Changed("minions")
	o.Command = commandLine()
	if err := o.validate(); err != nil {
		return err
	}
	return o.ReadSite(newProgress().say)
}

func addRuntimeFlags(cmd *cobra.Command, o *run.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.Runtime, "runtime", "auto", "where to run: `auto|process|docker`; auto takes one that confines the site")
	flags.BoolVar(&o.Unconfined, "unconfined", false, "let the site change this machine's own files and reach its processes and network")
	completeFlag(cmd, "runtime", placement.Runtimes...)
}

func (o *options) addTargetFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.Targets, "target", []string{"go"}, "the Salt to run: `go|VERSION|DIR|image:REF`, where VERSION is a release such as 3008.2 and DIR holds a Salt's executables")
	flags.StringVar(&o.MinionTarget, "minion-target", "", "the Salt of the real minions, `go|VERSION|DIR|image:REF`, if not that of --target")
	flags.StringVar(&o.Defect, "defect", "", "seed the defect `NAME` into saltgo; saltsim list names them")
	completeFlag(cmd, "defect", defectNames()...)
	flags.StringVar(&o.Site, "site", "", "run your own site, from a `DIR` that is laid out as /etc/salt")
	flags.StringVar(&o.Grains, "grains", "", grainsUsage)
}

// addSuiteFlags is for the commands that run many scenarios.
func (o *options) addSuiteFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVarP(&o.Jobs, "jobs", "j", 1, "run up to `N` sites side by side")
	flags.StringVar(&o.shard, "shard", "1/1", "run only part `I/N` of the scenarios, counted from 1")
	flags.BoolVar(&o.FailFast, "fail-fast", false, "start nothing more after the first failure")
}

func (o *options) addRepeatFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&o.Repeat, "repeat", 1, "make `N` attempts, each on a new site, and count the hits")
}

func defectNames() []string {
	var names []string
	for _, defect := range defects.All() {
		names = append(names, defect.Name)
	}
	return names
}

func between(flag string, n, most int) error {
	if n < 1 || n > most {
		return fmt.Errorf("--%s must be between 1 and %d, not %d", flag, most, n)
	}
	return nil
}

func (o *options) validate() error {
	problems := []error{
		oneOf("runtime", o.Runtime, placement.Runtimes),
		oneOf("transport", o.Transport, scenario.Transports),
		oneOf("defect", o.Defect, defectNames()),
		oneOf("--bisect value", o.bisect, []string{bisectRegression, bisectFix}),
		between("jobs", o.Jobs, maxJobs),
		between("repeat", o.Repeat, maxAttempts),
	}
	if o.MinionsGiven {
		problems = append(problems, between("minions", o.Minions, scenario.MaxMinions))
	}
	if len(slices.Compact(slices.Sorted(slices.Values(o.Targets)))) < len(o.Targets) {
		problems = append(problems, errors.New("a --target is given twice; --repeat runs one several times"))
	}
	if o.Grains != "" && o.Site == "" {
		problems = append(problems, errors.New("--grains goes with --site"))
	}
	if o.bisect != "" && len(o.Targets) > 1 {
		problems = append(problems, errors.New("--bisect judges one --target"))
	}
	if o.Defect != "" && !o.OnlyGo() {
		problems = append(problems, errors.New("a defect can be seeded only into the go target"))
	}
	for _, setting := range o.Set {
		if key, _, ok := strings.Cut(setting, "="); !ok || key == "" {
			problems = append(problems, fmt.Errorf("--set takes KEY=VALUE, not %q", setting))
		}
	}
	return errors.Join(problems...)
}

func oneOf(kind, name string, known []string) error {
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	return suggest.Unknown(kind, name, known)
}

// takeShard keeps the scenarios that --shard names.
func (o *options) takeShard(entries []catalog.Entry) ([]catalog.Entry, error) {
	before, after, _ := strings.Cut(o.shard, "/")
	index, _ := strconv.Atoi(before)
	parts, _ := strconv.Atoi(after)
	if index < 1 || index > parts {
		return nil, fmt.Errorf("--shard takes I/N with I from 1 to N, not %q", o.shard)
	} else if parts > 1 && index > len(entries) {
		return nil, exitError{exitInconclusive, fmt.Errorf("shard %s is empty; use no more shards than there are scenarios, which is %d", o.shard, len(entries))}
	}
	// A setting has to suit the suite, and not every shard of it.
	o.Suite = entries
	return run.Shard(entries, index, parts), nil
}
