package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/host/confine"
	"github.com/saltsim/saltsim/harness/internal/host/runtime"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/reports/x/result"
)

// doctorMinions is the fleet of the core scenarios.
const doctorMinions = 2000

const doctorScenario = `
format: 1
name: doctor
nodes: {master: {}, minion: {}, fleet: {virtual: 2}}
steps: [{name: ping, salt: {tgt: '*', fun: test.ping, timeout: 60s}}]
checks: [{name: ping, all-return: {step: ping, value: true}}]
`

// finding is what doctor says of one subject. A skip is something missing that a run can do without.
type finding struct {
	verdict       result.Verdict
	found, remedy string
	evidence      string
}

func sound(format string, args ...any) finding {
	return finding{verdict: result.Pass, found: fmt.Sprintf(format, args...)}
}

func unsound(found any, remedy string) finding {
	return finding{verdict: result.Fail, found: fmt.Sprint(found), remedy: remedy}
}

type doctor struct {
	placement.Request
	minions int
}

func doctorCommand() *cobra.Command {
	var d doctor
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine and a target can run scenarios",
		Long: "Check the limits, confinement, Docker and Python, bring up a small site on the target, and say how to mend what is wrong.\n" +
			"Exits 1 if something would keep `saltsim run` from passing.",
		Example: "  saltsim doctor\n  saltsim doctor --target /opt/saltstack/salt --minions 5000",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return d.examine(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&d.Target, "target", "go", "the Salt to try: `go|DIR|image:REF`")
	flags.StringVar(&d.MinionTarget, "minion-target", "", "the Salt of the real minions, `go|DIR|image:REF`, if not that of --target")
	flags.StringVar(&d.Runtime, "runtime", "auto", "where to try it: `auto|process|docker`")
	flags.IntVar(&d.minions, "minions", doctorMinions, "check the limits for a fleet of `N`")
	completeFlag(cmd, "runtime", placement.Runtimes...)
	return cmd
}

func (d doctor) examine(ctx context.Context) (err error) {
	if err := errors.Join(oneOf("runtime", d.Runtime, placement.Runtimes), between("minions", d.minions, scenario.MaxMinions)); err != nil {
		return err
	} else if d.Saltsim, err = os.Executable(); err != nil {
		return broke(err)
	}
	terminal, verdict := newTerminal(), result.Pass
	for _, subject := range []struct {
		name    string
		examine func(context.Context) finding
	}{
		{"open files", d.openFiles}, {"ports", d.ports}, {"memory", d.memory}, {"temporary folder", temporaryFolder},
		{"confinement", d.confinement}, {"Docker", d.docker}, {"Python", d.python}, {"target", d.target},
	} {
		f := subject.examine(ctx)
		if ctx.Err() != nil {
			return exitError{exitInconclusive, errors.New("interrupted")}
		}
		terminal.Line(f.verdict, subject.name+": "+f.found)
		for line := range strings.Lines(f.evidence) {
			fmt.Println("     |", result.Plain(strings.TrimSuffix(line, "\n")))
		}
		if f.remedy != "" {
			fmt.Println("     To mend:", result.Plain(f.remedy))
		}
		verdict = result.Worst(verdict, f.verdict)
	}
	return exitWith(verdict)
}

func (d doctor) confinement(ctx context.Context) finding {
	err := runtime.CanConfine(d.Saltsim)
	if err == nil {
		return sound("a site of processes gets namespaces of its own, and a copy of this machine's files")
	} else if confine.IsFolderProblem(err) {
		return finding{verdict: result.Skip, found: "it cannot be tried without a temporary folder"}
	}
	f := finding{verdict: result.Skip, found: err.Error(), remedy: "processes need Linux 5.12 and user namespaces: see the sysctls " +
		"user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns, or run a container with --privileged; until then "}
	if _, err := runtime.ConnectDocker(ctx, d.Saltsim); err == nil {
		f.remedy += "--runtime auto takes Docker, which confines a site too"
	} else {
		f.remedy += "scenarios that bring code of yours are refused without --unconfined"
	}
	return f
}

func (d doctor) docker(ctx context.Context) finding {
	if _, err := runtime.ConnectDocker(ctx, d.Saltsim); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		f := unsound("no engine answers ("+reason+")", "start the engine, join the group docker, or correct DOCKER_HOST; or pass --runtime process")
		if d.Runtime != "docker" {
			f.verdict, f.remedy = result.Skip, "image targets and --runtime docker need one; start the engine, join the group docker, or correct DOCKER_HOST"
		}
		return f
	}
	return sound("an engine answers")
}

func (d doctor) python(ctx context.Context) finding {
	python, err := runtime.FindPython(ctx)
	if err == nil {
		return sound("%s", python.Executable)
	}
	f := unsound(err, "install python3; without it, scenarios with Python extensions are skipped on saltgo")
	if d.Target != "go" { // Salt brings its own.
		f.verdict = result.Skip
	}
	return f
}

// target brings a site up, since nothing less shows that a Salt has all that it imports.
func (d doctor) target(ctx context.Context) finding {
	s, err := placement.Prepare(ctx, d.Request)
	if errors.As(err, new(placement.TargetError)) {
		return unsound(err, "name the folder that holds salt-master, such as /opt/saltstack/salt or a virtual environment's bin, "+
			"or a local image with Salt's tools on its PATH")
	} else if err != nil {
		return unsound(err, "use a runtime that answers and suits the target")
	}
	folder, err := os.MkdirTemp("", "saltsim-doctor-")
	if err != nil {
		return unsound(err, temporaryFolderRemedy)
	}
	defer os.RemoveAll(folder)
	progress := newProgress()
	defer progress.clear()
	outcome, _, err := run.Play{
		Source: catalog.Source{Path: "doctor", Text: []byte(doctorScenario)}, Runtime: s.Runtime, Master: s.Master, Minions: s.Minions,
		Transport: scenario.Transports[0], Dir: folder, Progress: progress.update,
	}.Run(ctx)
	if err != nil {
		return unsound(err, "try the other --runtime")
	}
	if i := slices.IndexFunc(outcome.Checks, func(c result.Check) bool {
		return c.Verdict != result.Pass && (c.Name == check.SiteCameUp || c.Name == "ping")
	}); i >= 0 {
		f := unsound(outcome.Checks[i].Message, "run the target's salt-master and salt-minion by hand until they start; a missing Python package is the usual cause")
		f.evidence = outcome.Checks[i].Evidence
		return f
	}
	return sound("%s is version %s, and its minions answer on the %s runtime", s.Master, outcome.Version, s.Runtime.Name())
}
