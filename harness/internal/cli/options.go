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

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/suggest"
	"github.com/saltsim/saltsim/implementation/x/defects"
)

// minionsParam is the parameter that --minions sets.
const minionsParam = "minions"

// options are the flags of the commands that run scenarios.
type options struct {
	target, minionTarget string
	runtime, transport   string
	defect, out          string
	minions              int
	seed                 uint64
	set                  []string
	// minionsGiven tells --minions from a command's own default.
	minionsGiven bool
}

// addFlags gives --minions the command's default; 0 leaves the size to each scenario.
func (o *options) addFlags(cmd *cobra.Command, minions int) {
	flags := cmd.Flags()
	flags.StringVar(&o.runtime, "runtime", "auto", "where to run: `auto|process|docker`; auto takes docker if an engine answers")
	flags.IntVar(&o.minions, "minions", minions, "size of the fleet, `N` virtual minions, in place of the scenario's own")
	flags.StringVar(&o.transport, "transport", "", "`zeromq|tcp`, in place of the scenario's own")
	flags.StringArrayVar(&o.set, "set", nil, "set a scenario's parameter: `KEY=VALUE`; may be repeated")
	flags.Uint64Var(&o.seed, "seed", 1, "seed `N` of the virtual minions' grains")
	flags.StringVar(&o.out, "out", "saltsim-out", "`DIR` for result.json, junit.xml, the records and the logs")
	o.target = "go"
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		o.minionsGiven = cmd.Flags().Changed("minions")
		return o.validate()
	}
}

func (o *options) addTargetFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.target, "target", "go", "the Salt to run: `go|DIR`, where DIR holds a Salt's executables")
	flags.StringVar(&o.minionTarget, "minion-target", "", "the Salt of the real minions, `go|DIR`, if not that of --target")
	flags.StringVar(&o.defect, "defect", "", "seed the defect `NAME` into saltgo; `saltsim list` names them")
}

func (o *options) validate() error {
	var seeded []string
	for _, defect := range defects.All() {
		seeded = append(seeded, defect.Name)
	}
	problems := []error{
		oneOf("runtime", o.runtime, []string{"auto", "process", "docker"}),
		oneOf("transport", o.transport, scenario.Transports),
		oneOf("defect", o.defect, seeded),
	}
	if o.minionsGiven && (o.minions < 1 || o.minions > scenario.MaxMinions) {
		problems = append(problems, fmt.Errorf("--minions must be between 1 and %d, not %d", scenario.MaxMinions, o.minions))
	}
	if o.defect != "" && (o.target != "go" || cmp.Or(o.minionTarget, "go") != "go") {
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
	if o.minions > 0 {
		settings[minionsParam] = strconv.Itoa(o.minions)
	}
	for _, setting := range o.set {
		key, text, _ := strings.Cut(setting, "=")
		settings[key] = text
	}
	return settings
}

// checkSettings refuses a setting that no selected scenario would take, since it would silently do nothing.
func (o *options) checkSettings(entries []scenario.Entry) error {
	var known []string
	for _, entry := range entries {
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
