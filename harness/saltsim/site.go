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

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// Options say what runs, and where. The zero value is saltgo, as confined processes.
// Fields may be added, so name those that you set.
type Options struct {
	// Target and MinionTarget are as for --target and --minion-target: "go", a release, a folder, or "image:REF".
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
	mu      sync.Mutex
	session *run.Session
	script  script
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
	}
	play, err := s.prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	if s.session, err = run.Open(ctx, play); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.folder))
	}
	s.opened = s.session.Scenario
	_ = s.session.PlaySteps(ctx, s.opened) // The session keeps the problem.
	if problem := s.session.Problem(); problem != nil {
		return nil, errors.Join(context.Cause(ctx), cmp.Or(s.close(ctx), s.session.Clean(problem)))
	}
	return s, nil
}

func (s *Site) prepare(ctx context.Context, o Options) (play run.Play, err error) {
	request := placement.Request{Target: cmp.Or(o.Target, "go"), MinionTarget: o.MinionTarget, Runtime: o.Runtime, Unconfined: o.Unconfined}
	if o.Runtime != "" && !slices.Contains(placement.Runtimes, request.Runtime) {
		return play, suggest.Unknown("runtime", o.Runtime, placement.Runtimes)
	}
	if _, known := defects.Lookup(o.Defect); o.Defect != "" && !known {
		return play, fmt.Errorf("unknown defect %q; `saltsim list` names them", o.Defect)
	} else if known && (request.Target != "go" || cmp.Or(o.MinionTarget, "go") != "go") {
		return play, errors.New("a defect can be seeded only into the go target")
	}
	play.Source, play.Foresee = s.script.source, o.foresee
	wanted := *s.script.loaded
	o.foresee(&wanted.Needs)
	if play.Files, err = catalog.ReadTrees([]string{o.States}, []string{o.Pillar}); err != nil {
		return play, err
	} else if request.Saltsim, err = findProgram(ctx, o.Program); err != nil {
		return play, err
	}
	request.Named = map[string]string{}
	for _, word := range wanted.NamedTargets() {
		if request.Named[word] = word; word == scenario.FirstTarget || word == scenario.SecondTarget {
			request.Named[word] = request.Target
		}
	}
	place, err := placement.Prepare(ctx, request)
	if err != nil {
		return play, err
	} else if lacking := place.Lacks(ctx, &wanted); lacking != "" {
		return play, errors.New(lacking)
	}
	s.admission = admission{place, o.States != "" || o.Pillar != ""}
	if err := s.admission.admit(s.script.loaded); err != nil {
		return play, err
	}
	play.Runtime, play.Master, play.Minions, play.Transport = place.Runtime, place.Master, place.Minions, s.script.loaded.Transports[0]
	play.Named = place.Named
	play.Master.Defect, play.Minions.Defect, play.Seed, play.Progress = o.Defect, o.Defect, 1, func(string, int, int) {}
	s.onDocker = place.Runtime.Name() == "docker"
	if err := os.MkdirAll(cmp.Or(o.Out, os.TempDir()), 0o755); err != nil {
		return play, err
	}
	s.folder, err = os.MkdirTemp(o.Out, "saltsim-"+s.script.loaded.Name+"-")
	play.Dir = s.folder
	return play, err
}

// foresee asks for what later steps may need, since hosts and links are laid out at the start.
func (o Options) foresee(needs *scenario.Needs) {
	if needs.Shell, needs.Gates = true, true; o.Proxies {
		needs.Proxies = append(slices.Clip(needs.Proxies), scenario.Proxy{Toxic: true})
	}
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
	outcome, _, err := s.session.Close(ctx)
	// A test may want a site only to have it up.
	unused := len(s.script.loaded.Steps) == 0 && s.session.Problem() == nil
	for _, c := range outcome.Checks {
		if c.Verdict == result.Fail || c.Verdict == result.Inconclusive && (c.Name != check.StepsRan || !unused) {
			err = errors.Join(err, errors.New(describe(c)))
		}
	}
	if err != nil {
		return fmt.Errorf("%w\nthe record and the logs are in %s", err, s.folder)
	} else if s.temporary {
		return os.RemoveAll(s.folder)
	}
	return nil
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
