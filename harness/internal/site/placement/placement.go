// Package placement turns what a user names, the targets and the runtime, into things that are known to be there.
package placement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/host/runtime"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/target"
)

// Runtimes are the names that a request may give.
var Runtimes = []string{"auto", "process", "docker"}

// The tools that each side must have.
var (
	masterTools = []string{"salt-master", "salt", "salt-run"}
	minionTools = []string{"salt-minion", "salt-call"}
)

// ErrNoEngine is wrapped when Docker is needed and does not answer.
var ErrNoEngine = errors.New("no Docker engine answers")

// TargetError says that a target is not there, or lacks a tool.
type TargetError struct{ error }

// Request holds the values of --target, --minion-target and --runtime. An empty Runtime is auto, but
// prefers processes for saltgo too.
type Request struct {
	// Saltsim is the path of that program.
	Saltsim                       string
	Target, MinionTarget, Runtime string
	// Named has further targets, by a scenario's words for them.
	Named map[string]string
	// Fetching, if set, is told how far the download of a release is.
	Fetching func(activity string, done, total int64)
	// Unconfined gives the site this machine's own files, processes and network.
	Unconfined bool
	// OwnSite is set for a user's site, which may run this machine's programs, such as gpg and git.
	OwnSite bool
	// Attached is for a site that has no daemons, and loads a running master.
	Attached bool
}

// Placement is what runs, and where.
type Placement struct {
	Runtime         runtime.Runtime
	Master, Minions target.Target
	Named           map[string]target.Target
	// Why says how the runtime was chosen.
	Why string
	// Exposed, if set, says why the site cannot be confined, which nobody asked for. See Admit.
	Exposed error
}

// Prepare checks the targets and chooses a runtime. It starts nothing.
func Prepare(ctx context.Context, request Request) (s Placement, err error) {
	var problem error
	resolve := func(text string) (t target.Target) {
		if problem == nil {
			t, problem = target.Resolve(ctx, text, request.Fetching)
		}
		return t
	}
	s.Master, s.Minions, s.Named = resolve(request.Target), resolve(cmp.Or(request.MinionTarget, request.Target)), map[string]target.Target{}
	for word, text := range request.Named {
		s.Named[word] = resolve(text)
	}
	// A folder is checked before an engine is looked for, and an image after.
	if err := cmp.Or(problem, s.requireAll(ctx)); err != nil {
		return s, TargetError{err}
	}
	if err := s.chooseRuntime(ctx, request); err != nil {
		return s, err
	}
	if err := s.requireAll(ctx); err != nil {
		return s, TargetError{err}
	}
	return s, nil
}

func (s Placement) targets() []target.Target {
	return slices.AppendSeq([]target.Target{s.Master, s.Minions}, maps.Values(s.Named))
}

func (s Placement) requireAll(ctx context.Context) error {
	err := cmp.Or(s.require(ctx, s.Master, masterTools...), s.require(ctx, s.Minions, minionTools...))
	for _, named := range s.Named {
		// Lacks says whether it suits its node.
		if s.require(ctx, named, minionTools...) != nil {
			err = cmp.Or(err, s.require(ctx, named, masterTools...))
		}
	}
	return err
}

func (s Placement) require(ctx context.Context, t target.Target, tools ...string) error {
	for _, tool := range tools {
		if t.Dir != "" && !t.Has(tool) {
			return fmt.Errorf("target %s is neither go, a release such as 3008.2, nor a folder with an executable %s", t, tool)
		}
	}
	if t.Image == "" || s.Runtime == nil {
		return nil
	}
	base, err := s.Runtime.(*runtime.Docker).Base(ctx, t.Image)
	if err != nil {
		return err
	}
	for _, tool := range tools {
		if !slices.Contains(base.Tools, tool) {
			return fmt.Errorf("image %s has no %s on its PATH", t.Image, tool)
		}
	}
	return nil
}

// Lacks names what a scenario needs and cannot have here, or is "".
func (s Placement) Lacks(ctx context.Context, wanted *scenario.Scenario) string {
	onHost := map[string][]target.Target{}
	for _, node := range wanted.NodesWith(scenario.DaemonRoles...) {
		tool, host := node.Program(), cmp.Or(wanted.HostOf(node), node.Name)
		for _, t := range s.targetsOf(wanted, node) {
			if lacking := s.lacksTool(ctx, t, tool); lacking != "" {
				return lacking
			}
			if i := slices.IndexFunc(onHost[host], func(other target.Target) bool { return !canShareHost(t, other) }); i >= 0 {
				return fmt.Sprintf("%s runs on the host of %s, which cannot be made from both %s and %s", node.Name, host, onHost[host][i], t)
			}
			onHost[host] = append(onHost[host], t)
		}
	}
	if lacking := s.lacksForSteps(ctx, wanted); lacking != "" {
		return lacking
	}
	if process, ok := s.Runtime.(runtime.Process); ok && process.Reach != runtime.Confined && wanted.NeedsHostNames() {
		if err := keeper.CanNameHosts(process.Saltsim); err != nil {
			return err.Error()
		}
	}
	if wanted.NeedsPython() && slices.ContainsFunc(s.targets(), func(t target.Target) bool { return s.borrowsPython(ctx, t) }) {
		if _, err := runtime.FindPython(ctx); err != nil {
			return err.Error()
		}
	}
	return ""
}

// targetsOf lists the Salts that a daemon runs in the course of a scenario.
func (s Placement) targetsOf(wanted *scenario.Scenario, node scenario.Node) (all []target.Target) {
	if node.Target == "" && node.Role == scenario.Minion {
		all = append(all, s.Minions)
	} else if node.Target == "" {
		all = append(all, s.Master)
	}
	for _, word := range wanted.Needs.Targets[node.Name] {
		all = append(all, s.Named[word])
	}
	return all
}

func canShareHost(a, b target.Target) bool { return a.Image == b.Image || a.IsGo() || b.IsGo() }

func (s Placement) borrowsPython(ctx context.Context, t target.Target) bool {
	docker, ok := s.Runtime.(*runtime.Docker)
	if !ok {
		return t.IsGo()
	}
	base, err := docker.Base(ctx, t.Image)
	return err == nil && !base.HasLibraries
}

// Title names what a play runs on: its master's Salt, or the two that it goes between.
func Title(master target.Target, named map[string]target.Target) string {
	if second, spans := named[scenario.SecondTarget]; spans && second.String() != master.String() {
		return master.String() + " to " + second.String()
	}
	return master.String()
}
