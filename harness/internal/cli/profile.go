package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/profile"
)

func profileCommand() *cobra.Command {
	var show, ignored string
	cmd := &cobra.Command{
		Use:   "profile CACHEDIR | --show FILE",
		Short: "Learn a fleet's profile from a master's job cache",
		Long: "Learn each function's durations, result sizes and failure rate from the job cache of a master, Salt's or saltgo's,\n" +
			"and print them as a profile. Besides the functions' names it holds only numbers. The cache is only read.",
		Example: "  sudo saltsim profile /var/cache/salt/master > fleet.yaml\n  saltsim profile --show fleet.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case (show == "") == (len(args) == 0):
				return errors.New("give either a master's cachedir, such as /var/cache/salt/master, or --show FILE")
			case show != "":
				return showProfile(show)
			}
			return learnProfile(cmd.Context(), args[0], ignored, ignored == "" && cmd.Flags().Changed("ignore-prefix"))
		},
	}
	cmd.Flags().StringVar(&show, "show", "", "check the profile in `FILE`, or a built-in one, and print how it is understood")
	cmd.Flags().StringVar(&ignored, "ignore-prefix", "", "pass over the minions whose ids start with `TEXT`, besides saltsim's own; if it is empty, over none at all")
	return cmd
}

// ownID matches the ids that saltsim gives by default, in a swarm and in a load test of a running master.
var ownID = regexp.MustCompile(`^(sim|saltsim-[A-Za-z0-9]+)-\d{5,}$`)

func learnProfile(ctx context.Context, folder, ignored string, fromAll bool) error {
	if _, err := os.ReadDir(folder); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(folder, "jobs")); err == nil {
		folder = filepath.Join(folder, "jobs")
	}
	isIgnored := func(id string) bool {
		return ownID.MatchString(id) || ignored != "" && strings.HasPrefix(id, ignored) || profile.HasVirtualGrains(filepath.Dir(filepath.Clean(folder)), id)
	}
	if fromAll {
		isIgnored = nil
	}
	lesson, err := profile.Learn(ctx, folder, isIgnored)
	if ctx.Err() != nil {
		return exitError{exitInconclusive, errors.New("interrupted")}
	} else if err != nil {
		return err
	}
	if lesson.Unreadable > 0 {
		newProgress().say("passed over %d jobs and returns that are damaged, or that this user may not read", lesson.Unreadable)
	}
	if lesson.Returns == 0 {
		return fmt.Errorf("%s holds no return of a real minion; it must be a master's cachedir or its jobs folder, "+
			"with job_cache on and master_job_cache left as local_cache", folder)
	}
	_, err = fmt.Print(lesson.Text())
	return broke(err)
}

func showProfile(name string) error {
	text, err := profile.Read(name, "")
	if err != nil {
		return err
	}
	p, err := profile.Parse(name, text)
	if err != nil {
		return err
	}
	line := func(format string, args ...any) { fmt.Println(result.Plain(fmt.Sprintf(format, args...))) }
	if p.Salt != 0 {
		line("imitates the minion of Salt %d", p.Salt)
	}
	standard := profile.Default().Grains
	for key, grain := range p.Grains.All() {
		if !standard.Has(key) || fmt.Sprint(standard.At(key)) != fmt.Sprint(grain) {
			line("grain %v: %v", key, grain)
		}
	}
	for _, mix := range p.Mixes {
		for _, choice := range mix.Choices {
			line("mix %s, %.1f%%: %.100s", mix.Name, 100*choice.Weight/mix.Total(), choice.Grains.Clone())
		}
	}
	if p.Startup != nil {
		line("starts in %v to %v", time.Duration(p.Startup.At(0)), time.Duration(p.Startup.At(1)))
	}
	line("starts a job in %v to %v", time.Duration(p.JobStart.At(0)), time.Duration(p.JobStart.At(1)))
	for name, setting := range p.Minion.All() {
		line("option %v: %v", name, setting)
	}
	for _, module := range slices.Sorted(maps.Keys(p.Beacons)) {
		line("beacon %s fires at %.4g%% of its intervals", module, 100*p.Beacons[module])
	}
	for _, function := range slices.Sorted(maps.Keys(p.Functions)) {
		f := p.Functions[function]
		returns := fmt.Sprintf("%d to %d bytes (median %d)", f.Size.At(0), f.Size.At(1), f.Size.At(0.5))
		if f.Returns != nil {
			returns = fmt.Sprint(f.Returns)
		} else if f.Size == nil {
			returns = "its own result"
		}
		line("%s takes %v to %v (median %v), returns %s, and fails %.4g%% of the time", function,
			time.Duration(f.Duration.At(0)), time.Duration(f.Duration.At(1)), time.Duration(f.Duration.At(0.5)), returns, 100*f.Fails)
	}
	for _, function := range p.Mine {
		line("sends %s to the mine", function)
	}
	return nil
}
