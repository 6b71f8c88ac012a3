// Package placement turns what a user names, the targets and the runtime, into things that are known to be there.
package placement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// Unconfined gives the site this machine's own files, processes and network.
	Unconfined bool
	// Attached is for a site that has no daemons, and loads a running master.
	Attached bool
}

// Placement is what runs, and where.
type Placement struct {
	Runtime         runtime.Runtime
	Master, Minions target.Target
	// Why says how the runtime was chosen.
	Why string
	// Exposed, if set, says why the site cannot be confined, which nobody asked for. See Admit.
	Exposed error
}

// Prepare checks the targets and chooses a runtime. It starts nothing.
func Prepare(ctx context.Context, request Request) (s Placement, err error) {
	if s.Master, err = target.Parse(request.Target, masterTools...); err == nil {
		s.Minions, err = target.Parse(cmp.Or(request.MinionTarget, request.Target), minionTools...)
	}
	if err != nil {
		return s, TargetError{err}
	}
	if err := s.chooseRuntime(ctx, request); err != nil {
		return s, err
	}
	if err = s.require(ctx, s.Master, masterTools...); err == nil {
		err = s.require(ctx, s.Minions, minionTools...)
	}
	if err != nil {
		return s, TargetError{err}
	}
	return s, nil
}

func (s Placement) require(ctx context.Context, t target.Target, tools ...string) error {
	if t.Image == "" {
		_, err := target.Parse(t.String(), tools...)
		return err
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
	for _, node := range wanted.Nodes {
		tool := "salt-" + string(node.Role)
		if node.Role != scenario.Fleet && node.Role != scenario.Minion && s.require(ctx, s.Master, tool) != nil {
			return "the target has no " + tool
		}
		if node.OnMaster && !s.canShareHost() {
			return fmt.Sprintf("%s runs on the master's host, which cannot be made from both %s and %s", node.Name, s.Master, s.Minions)
		}
	}
	if process, ok := s.Runtime.(runtime.Process); ok && process.Reach != runtime.Confined && wanted.NeedsHostNames() {
		if err := keeper.CanNameHosts(process.Saltsim); err != nil {
			return err.Error()
		}
	}
	if wanted.NeedsPython() && (s.borrowsPython(ctx, s.Master) || s.borrowsPython(ctx, s.Minions)) {
		if _, err := runtime.FindPython(ctx); err != nil {
			return err.Error()
		}
	}
	return ""
}

func (s Placement) canShareHost() bool {
	return s.Master.Image == s.Minions.Image || s.Master.IsGo() || s.Minions.IsGo()
}

func (s Placement) borrowsPython(ctx context.Context, t target.Target) bool {
	docker, ok := s.Runtime.(*runtime.Docker)
	if !ok {
		return t.IsGo()
	}
	base, err := docker.Base(ctx, t.Image)
	return err == nil && !base.HasLibraries
}
