package check

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Over a whole run each process may open lazyPerProcess more, since Salt's workers connect on first use.
const lazyPerProcess = 24

var descriptorsStable = standard{
	StandardCheck: scenario.StandardCheck{Reserved: true, Waivable: true, About: document.About{
		Name: "descriptors-stable", Doc: "No daemon ended the steps with more than 24 further descriptors per process, " +
			"besides the connections that `vanish` left open on a master. Not under load.",
	}},
	judge: judge.descriptorsStable,
}

func (j judge) descriptorsStable() result.Check {
	if j.load != nil {
		return result.Check{}
	}
	var changes []string
	for _, node := range j.daemons() {
		before, after := j.samples(node, record.Baseline), j.samples(node, record.Final)
		if j.scenario.Disturbs(node) && (len(before) == 0 || len(after) == 0) {
			continue
		} else if len(before) == 0 || len(after) == 0 {
			return inconclusive("%s was not measured both before and after the steps", node)
		}
		if doubt, found := j.unmeasured(node, scenario.Gauge{Of: scenario.Descriptors}, before[0], after[0]); found {
			return doubt
		}
		change := fmt.Sprintf("%s %d to %d", node, before[0].Descriptors(), after[0].Descriptors())
		if allowed := lazyPerProcess*len(after[0].Processes) + j.abandonedOn(node); after[0].Descriptors()-before[0].Descriptors() > allowed {
			return fail("descriptors grew by more than %d over the run: %s%s", allowed, change, byKind(before[0], after[0], 1))
		}
		changes = append(changes, change)
	}
	if len(changes) == 0 {
		return skip("no daemon ran from the first step to the last")
	}
	return pass("open before and after the steps: %s", strings.Join(changes, ", "))
}

// abandonedOn counts the connections whose end a node may have no way to notice.
func (j judge) abandonedOn(node string) (connections int) {
	if j.scenario.Nodes[node].Role == scenario.Master {
		for _, left := range pick(j.entries, func(e record.Entry) *record.Abandoned { return e.Abandoned }) {
			connections += left.Connections
		}
	}
	return connections
}
