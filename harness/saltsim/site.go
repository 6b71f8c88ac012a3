package saltsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/stage"
	"github.com/saltsim/saltsim/harness/internal/suggest"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Options say what runs, and where. The zero value is saltgo, as confined processes.
// Fields may be added, so name those that you set.
type Options struct {
	// Target and MinionTarget are as for --target and --minion-target: "go", a folder, or "image:REF".
	Target, MinionTarget string
	// Runtime is "process", "docker" or "auto". By default Docker is for an image target, or where processes cannot be confined.
	Runtime string
	// Unconfined lets the site change this machine's own files, and reach its processes and network.
	Unconfined bool
	// Defect names a bug to seed into saltgo, to see that a test catches it.
	Defect string
	// States and Pillar are folders for the masters to serve.
	States, Pillar string
	// Proxies routes every link to a master through a proxy, which faults of the network need.
	Proxies bool
	// Out gets a new folder with the site's record and logs. Without it they are kept only if Start or Close fails.
	Out string
	// Program is a saltsim of this package's version. Without it, one is built with the go command.
	Program string
}

// Site is a Salt that is up. Its methods may be called concurrently, and take their turns.
type Site struct {
	mu       sync.Mutex
	session  *engine.Session
	script   script
	source   scenario.Source
	scenario *scenario.Scenario
	// opened is what the hosts were made for.
	opened    *scenario.Scenario
	folder    string
	temporary bool
	onDocker  bool
	admission admission
	closed    bool
}

var errClosed = errors.New("the site is closed")

// Start brings up a site, and returns once every minion has signed in. The description is a scenario in YAML, of which
// only `nodes` is required. Its steps are run at once, and its checks judged by Close. It runs on the first of its
// `transports`. ctx bounds only the start.
func Start(ctx context.Context, description string, options Options) (*Site, error) {
	s := &Site{temporary: options.Out == ""}
	var err error
	if s.script, err = newScript(description); err != nil {
		return nil, err
	} else if s.source, s.scenario, err = s.script.load(); err != nil {
		return nil, err
	}
	run, err := s.plan(ctx, options)
	if err != nil {
		return nil, err
	}
	if s.session, err = engine.Open(ctx, run); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.folder))
	}
	s.session.Describe(s.source, s.scenario)
	for i := range s.scenario.Steps {
		if s.session.Problem() == nil {
			_ = s.session.Step(ctx, s.scenario, &s.scenario.Steps[i]) // The session keeps the problem.
		}
	}
	if problem := s.session.Problem(); problem != nil {
		return nil, errors.Join(context.Cause(ctx), cmp.Or(s.close(ctx), s.session.Clean(problem)))
	}
	return s, nil
}

func (s *Site) plan(ctx context.Context, o Options) (run engine.Run, err error) {
	request := stage.Request{Target: cmp.Or(o.Target, "go"), MinionTarget: o.MinionTarget, Runtime: o.Runtime, Unconfined: o.Unconfined}
	if o.Runtime != "" && !slices.Contains(stage.Runtimes, request.Runtime) {
		return run, suggest.Unknown("runtime", o.Runtime, stage.Runtimes)
	}
	if _, known := defects.Lookup(o.Defect); o.Defect != "" && !known {
		return run, fmt.Errorf("unknown defect %q; `saltsim list` names them", o.Defect)
	} else if known && (request.Target != "go" || cmp.Or(o.MinionTarget, "go") != "go") {
		return run, errors.New("a defect can be seeded only into the go target")
	}
	if run.Source, s.opened, err = s.allowingFor(o); err != nil {
		return run, err
	} else if run.Files, err = stage.ReadTrees([]string{o.States}, []string{o.Pillar}); err != nil {
		return run, err
	} else if request.Saltsim, err = findProgram(ctx, o.Program); err != nil {
		return run, err
	}
	place, err := stage.Prepare(ctx, request)
	if err != nil {
		return run, err
	} else if lacking := place.Lacks(ctx, s.opened); lacking != "" {
		return run, errors.New(lacking)
	}
	s.admission = admission{place, o.States != "" || o.Pillar != ""}
	if err := s.admission.admit(s.scenario); err != nil {
		return run, err
	}
	run.Runtime, run.Master, run.Minions, run.Transport = place.Runtime, place.Master, place.Minions, s.scenario.Transports[0]
	run.Master.Defect, run.Minions.Defect, run.Seed, run.Progress = o.Defect, o.Defect, 1, func(string, int, int) {}
	s.onDocker = place.Runtime.Name() == "docker"
	if err := os.MkdirAll(cmp.Or(o.Out, os.TempDir()), 0o755); err != nil {
		return run, err
	}
	s.folder, err = os.MkdirTemp(o.Out, "saltsim-"+s.scenario.Name+"-")
	run.Dir = s.folder
	return run, err
}

// allowingFor adds a step that is never played, since hosts and links are laid out for the steps known at the start.
func (s *Site) allowingFor(o Options) (scenario.Source, *scenario.Scenario, error) {
	step := "{name: saltsim-never-played, shell: ':'}"
	if o.Proxies {
		step = "{name: saltsim-never-played, shell: ':', faults: {latency: {delay: 1ms}}}"
	}
	longer, err := s.script.with("steps", step)
	if err != nil {
		return scenario.Source{}, nil, err
	}
	return longer.load()
}

// Close shuts the site down. Its error lists every check that did not pass: the standard ones, such as no-crash and
// returns-complete, those of the description, and those given to Run. A second call does nothing.
func (s *Site) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	return s.close(context.Background())
}

func (s *Site) close(ctx context.Context) error {
	if s.closed = true; s.session.Problem() == nil {
		_ = s.session.Rest(ctx) // A problem is in the record.
	}
	whole, err := s.session.Close(ctx)
	if whole != nil {
		outcome, judgeErr := check.Judge(whole)
		err = errors.Join(err, judgeErr)
		// A test may want a site only to have it up.
		unused := len(s.scenario.Steps) == 0 && s.session.Problem() == nil
		for _, c := range outcome.Checks {
			if c.Verdict == result.Fail || c.Verdict == result.Inconclusive && (c.Name != scenario.StepsRan || !unused) {
				err = errors.Join(err, errors.New(describe(c)))
			}
		}
	}
	if err != nil {
		return fmt.Errorf("%w\nthe record and the logs are in %s", err, s.folder)
	} else if s.temporary {
		return os.RemoveAll(s.folder)
	}
	return nil
}

// judge gives the checks of a scenario's text on the record so far.
func (s *Site) judge(source scenario.Source, of *scenario.Scenario) ([]result.Check, error) {
	soFar, err := s.session.Published(source, of)
	if err != nil {
		return nil, err
	}
	outcome, err := check.Judge(soFar)
	return outcome.Checks, err
}

// GomegaString keeps a failed assertion from printing the site's fields, which hold its pillar.
func (s *Site) GomegaString() string { return s.String() }

// String names the site's folder.
func (s *Site) String() string { return "the site of " + s.folder }

// describe words a check as the command prints it, but with all its evidence.
func describe(c result.Check) string {
	text := result.Plain(fmt.Sprintf("%s %s: %s", c.Verdict, c.Name, c.Message))
	for line := range strings.Lines(c.Evidence) {
		text += "\n  | " + result.Plain(strings.TrimSuffix(line, "\n"))
	}
	return text
}
