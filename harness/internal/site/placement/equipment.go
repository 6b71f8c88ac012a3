package placement

import (
	"context"
	"os"
	"os/exec"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/runtime"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/target"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func (s Placement) lacksTool(ctx context.Context, t target.Target, tool string) string {
	if t.IsGo() && !slices.Contains(saltgo.Tools, tool) {
		return "saltgo has no " + tool
	} else if s.require(ctx, t, tool) != nil {
		return "the target has no " + tool
	}
	return ""
}

// lacksForSteps is Lacks for the tools, the helpers and the faults of hosts.
func (s Placement) lacksForSteps(ctx context.Context, wanted *scenario.Scenario) string {
	needs := &wanted.Needs
	for _, tool := range needs.Tools {
		if lacking := s.lacksTool(ctx, s.targetsOf(wanted, wanted.Nodes[wanted.DefaultMaster()])[0], tool); lacking != "" {
			return lacking
		}
	}
	for _, node := range needs.Clocks {
		if slices.ContainsFunc(s.targetsOf(wanted, wanted.Nodes[node]), target.Target.IsGo) {
			return "saltgo asks the kernel for the time, so its clock cannot be set"
		} else if _, err := agent.Faketime(); err != nil {
			return err.Error()
		}
	}
	for _, node := range wanted.NodesWith(scenario.Git, scenario.SSHD) {
		if _, err := exec.LookPath(map[scenario.Role]string{scenario.Git: "git", scenario.SSHD: site.SSHD}[node.Role]); err != nil {
			return "the node " + node.Name + " needs " + string(node.Role) + ", which this machine lacks"
		}
	}
	process, isProcess := s.Runtime.(runtime.Process)
	changesHost := wanted.NeedsAccounts() || needs.Resolver || len(needs.Disks)+len(wanted.NodesWith(scenario.SSHD)) > 0
	switch {
	case isProcess && changesHost && process.Reach != runtime.Confined:
		return "accounts, sshd and faults of a disk or a resolver need a confined site"
	case isProcess && wanted.NeedsAccounts() && os.Geteuid() != 0:
		return "accounts need root, or the docker runtime"
	}
	return ""
}
