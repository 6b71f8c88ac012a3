package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/diff"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/run/folder"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/reports/x/redact"
)

type diffOptions struct {
	run.Options
	sites  []string
	accept string
	each   bool
}

func diffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff --site DIR --target A --target B | --site OLD --site NEW [--target A]",
		Short: "Show what an upgrade, or a change to your site, does to each minion",
		Long: "Compile every minion of your site under two Salts, or under two revisions of the site, and show what differs:\n" +
			"what no longer compiles, functions that are gone, new warnings, pillar keys, top-file matches, states and their\n" +
			"order, the text of managed files, and states that fail in a dry run.\n" +
			"Exits 0 if nothing differs, 1 if something does, and 3 if not all could be compared.",
		Example: "  saltsim diff --site /etc/salt --target 3006.27 --target 3008.2\n" +
			"  saltsim diff --site main/etc --site branch/etc --target 3008.2 --grains grains.yaml --accept accepted.yaml",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.diff(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.sites, "site", nil, "your site, in a `DIR` that is laid out as /etc/salt; twice for two revisions")
	flags.StringArrayVar(&o.Targets, "target", []string{"go"}, "the Salt to run: `go|VERSION|DIR|image:REF`; twice for two Salts")
	flags.StringVar(&o.Grains, "grains", "", grainsUsage)
	flags.StringVar(&o.accept, "accept", "", "a `FILE` of differences that are meant, and fail nothing")
	flags.BoolVar(&o.each, "each", false, "compile every minion, and not one of each kind")
	flags.IntVarP(&o.Jobs, "jobs", "j", min(max(runtime.NumCPU()/2, 2), 8), "compile up to `N` minions at once on each side")
	flags.StringVar(&o.Out, "out", "saltsim-out", "`DIR` for diff.json, the results and the report")
	addRuntimeFlags(cmd, &o.Options)
	return cmd
}

func (o *diffOptions) validate() error {
	problems := []error{oneOf("runtime", o.Runtime, placement.Runtimes), between("jobs", o.Jobs, maxJobs)}
	switch {
	case len(o.sites) == 0:
		problems = append(problems, errors.New("diff needs --site: a folder that is laid out as /etc/salt"))
	case len(o.sites) > 2 || len(o.Targets) > 2 || len(o.sites)+len(o.Targets) < 3:
		problems = append(problems, errors.New("diff compares two sides: give --target twice, or --site twice"))
	}
	return errors.Join(problems...)
}

func (o *diffOptions) diff(ctx context.Context) error {
	if err := o.validate(); err != nil {
		return err
	}
	progress := newProgress()
	wanted, err := o.prepare(ctx, progress)
	if err == nil {
		err = folder.Claim(o.Out)
	}
	if err != nil {
		return err
	}
	report, err := diff.Run(ctx, wanted)
	if progress.clear(); errors.Is(err, diff.ErrDoesNotStart) {
		return err
	} else if err != nil {
		return broke(err)
	}
	report.Command = new(redact.Secrets).Command(commandLine())
	report.Print(newTerminal())
	draft, err := diff.Draft(report)
	if err := errors.Join(err, folder.WriteDiff(o.Out, report, draft)); err != nil {
		return broke(err)
	}
	progress.say("the report is %s", filepath.Join(o.Out, folder.ReportFile))
	return exitWith(report.Verdict)
}

// prepare checks all that can be checked before anything starts, and fetches releases last.
func (o *diffOptions) prepare(ctx context.Context, progress *progress) (wanted diff.Options, err error) {
	wanted = diff.Options{Jobs: o.Jobs, Each: o.each, Progress: progress.update}
	if o.accept != "" {
		if wanted.Accepted, err = diff.ReadAccepted(o.accept); err != nil {
			return wanted, err
		}
	}
	sides := []*diff.Side{&wanted.Before, &wanted.After}
	for i, dir := range o.sites {
		if sides[i].Own, err = own.Read(dir); err != nil {
			return wanted, err
		}
	}
	wanted.After.Own = cmp.Or(wanted.After.Own, wanted.Before.Own)
	if wanted.Roster, err = wanted.Before.Own.ReadRoster(o.Grains); err == nil && len(wanted.Roster.Members) == 0 {
		wanted.Roster, err = wanted.After.Own.ReadRoster(o.Grains)
	}
	if err := cmp.Or(err, wanted.Roster.Need()); err != nil {
		return wanted, err
	}
	for _, s := range sides[:len(o.sites)] {
		s.Own.Roster = wanted.Roster
		for _, line := range s.Own.Summary() {
			progress.say("%s", line)
		}
	}
	o.Site = o.sites[0]
	for i, s := range sides {
		request, err := o.Request(o.Targets[min(i, len(o.Targets)-1)])
		if err == nil {
			s.Place, err = run.Place(ctx, request, progress.display())
		}
		if err == nil {
			err = s.Place.Admit(&scenario.Scenario{Name: "diff"}, true, true, "--unconfined")
		}
		if err != nil {
			return wanted, err
		}
	}
	progress.say("runtime: %s, %s", wanted.After.Place.Runtime.Name(), wanted.After.Place.Why)
	return wanted, nil
}
