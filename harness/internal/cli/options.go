package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// minionsParam is the parameter that --minions sets.
const minionsParam = "minions"

// The most that --repeat and --jobs take.
const (
	maxAttempts = 1000
	maxJobs     = 64
)

// options are the flags of the commands that run scenarios.
type options struct {
	targets            []string
	minionTarget       string
	runtime, transport string
	defect, out        string
	states, pillar     []string
	shard, bisect      string
	minions            int
	jobs, repeat       int
	failFast           bool
	unconfined         bool
	seed               uint64
	set                []string
	// minionsGiven tells --minions from a command's own default.
	minionsGiven bool
	// attached is set when the master is one that is running already.
	attached bool
	// suite is what was selected, if only a shard of it runs.
	suite []catalog.Entry
}

// addFlags gives --minions the command's default for the core scenarios; 0 leaves the size to each.
func (o *options) addFlags(cmd *cobra.Command, minions int) {
	flags := cmd.Flags()
	flags.StringVar(&o.runtime, "runtime", "auto", "where to run: `auto|process|docker`; auto takes one that confines the site")
	flags.BoolVar(&o.unconfined, "unconfined", false, "let the site change this machine's own files and reach its processes and network")
	flags.IntVar(&o.minions, "minions", minions, "size of the fleet, `N` virtual minions, in place of the scenario's own")
	flags.StringVar(&o.transport, "transport", "", "`zeromq|tcp`, in place of the scenario's own")
	flags.StringArrayVar(&o.set, "set", nil, "set a scenario's parameter: `KEY=VALUE`; may be repeated")
	flags.Uint64Var(&o.seed, "seed", 1, "seed `N` of the virtual minions' grains")
	flags.StringVar(&o.out, "out", "saltsim-out", "`DIR` for the results, the report, the records and the logs")
	flags.StringArrayVar(&o.states, "states", nil, "serve the state tree in `DIR`, below the scenario's own files; may be repeated")
	flags.StringArrayVar(&o.pillar, "pillar", nil, "serve the pillar tree in `DIR`, below the scenario's own files; may be repeated")
	completeFlag(cmd, "runtime", placement.Runtimes...)
	completeFlag(cmd, "transport", scenario.Transports...)
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completeScenarios
	}
	o.targets, o.jobs, o.repeat = []string{"go"}, 1, 1
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		o.minionsGiven = cmd.Flags().Changed("minions")
		return o.validate()
	}
}

func (o *options) addTargetFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.targets, "target", []string{"go"}, "the Salt to run: `go|DIR|image:REF`, where DIR holds a Salt's executables")
	flags.StringVar(&o.minionTarget, "minion-target", "", "the Salt of the real minions, `go|DIR|image:REF`, if not that of --target")
	flags.StringVar(&o.defect, "defect", "", "seed the defect `NAME` into saltgo; saltsim list names them")
	completeFlag(cmd, "defect", defectNames()...)
}

// addSuiteFlags is for the commands that run many scenarios.
func (o *options) addSuiteFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVarP(&o.jobs, "jobs", "j", 1, "run up to `N` sites side by side")
	flags.StringVar(&o.shard, "shard", "1/1", "run only part `I/N` of the scenarios, counted from 1")
	flags.BoolVar(&o.failFast, "fail-fast", false, "start nothing more after the first failure")
}

func (o *options) addRepeatFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&o.repeat, "repeat", 1, "make `N` attempts, each on a new site, and count the hits")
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

// onlyGo reports whether nothing but saltgo runs, so that a defect can be seeded.
func (o *options) onlyGo() bool {
	return slices.Equal(o.targets, []string{"go"}) && cmp.Or(o.minionTarget, "go") == "go"
}

func (o *options) validate() error {
	problems := []error{
		oneOf("runtime", o.runtime, placement.Runtimes),
		oneOf("transport", o.transport, scenario.Transports),
		oneOf("defect", o.defect, defectNames()),
		oneOf("--bisect value", o.bisect, []string{bisectRegression, bisectFix}),
		between("jobs", o.jobs, maxJobs),
		between("repeat", o.repeat, maxAttempts),
	}
	if o.minionsGiven {
		problems = append(problems, between("minions", o.minions, scenario.MaxMinions))
	}
	if len(slices.Compact(slices.Sorted(slices.Values(o.targets)))) < len(o.targets) {
		problems = append(problems, errors.New("a --target is given twice; --repeat runs one several times"))
	}
	if o.bisect != "" && len(o.targets) > 1 {
		problems = append(problems, errors.New("--bisect judges one --target"))
	}
	if o.defect != "" && !o.onlyGo() {
		problems = append(problems, errors.New("a defect can be seeded only into the go target"))
	}
	for _, setting := range o.set {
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

// settings are the parameters that the command line sets.
func (o *options) settings() map[string]string {
	settings := map[string]string{}
	if o.minionsGiven {
		settings[minionsParam] = strconv.Itoa(o.minions)
	}
	for _, setting := range o.set {
		key, text, _ := strings.Cut(setting, "=")
		settings[key] = text
	}
	return settings
}

// checkSettings refuses a setting that no selected scenario would take, since it would silently do nothing.
func (o *options) checkSettings(entries []catalog.Entry) error {
	var known []string
	for _, entry := range slices.Concat(entries, o.suite) {
		known = slices.AppendSeq(known, maps.Keys(entry.Params))
	}
	var problems []error
	if o.minionsGiven && !slices.Contains(known, minionsParam) {
		problems = append(problems, errors.New("--minions sets the parameter minions, which the scenario lacks; "+
			"give it `params: {minions: N}` and `virtual: $minions`"))
	}
	for _, setting := range o.set {
		key, _, _ := strings.Cut(setting, "=")
		problems = append(problems, oneOf("parameter", key, known))
	}
	return errors.Join(problems...)
}
