package scenario

import (
	"cmp"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/sim/x/document"
)

// The defaults that depend on other keys. The rest are in the fields' tags.
const (
	defaultPrefix = "sim-"
	defaultTries  = 30
)

// Completer is a kind with defaults that depend on the rest of the scenario.
type Completer interface{ Complete(*Scenario) }

func (s *Scenario) applyDefaults(problems *document.Problems) {
	if len(s.Transports) == 0 {
		s.Transports, s.AnyTransport = Transports[:1], true
	}
	for name, node := range s.Nodes {
		node.Name = name
		node.Role = cmp.Or(node.Role, node.impliedRole())
		if node.Role == proxy {
			node.Role, node.ProxyType = Minion, cmp.Or(node.ProxyType, "dummy")
		}
		if node.Virtual != nil {
			node.Prefix = cmp.Or(node.Prefix, defaultPrefix)
		}
		s.Nodes[name] = node
	}
	master := s.DefaultMaster()
	for _, node := range s.NodesWith(Syndic, Minion, Fleet) {
		if len(node.Masters) == 0 && master != "" {
			node.Masters = []string{master}
		}
		s.Nodes[node.Name] = node
	}
	s.multiplyMinions(problems)
	s.completeSteps(s.Steps)
	for i, step := range s.AllSteps() {
		step.Name = cmp.Or(step.Name, impliedName(i))
	}
	for i := range s.Checks {
		s.complete(s.Checks[i].Condition)
		s.Checks[i].Name = cmp.Or(s.Checks[i].Name, s.Checks[i].DefaultName())
	}
}

func (n Node) impliedRole() Role {
	if n.Virtual != nil {
		return Fleet
	}
	return Role(n.Name)
}

// impliedName is that of the step at an index of AllSteps.
func impliedName(index int) string { return fmt.Sprintf("step-%d", index+1) }

func (s *Scenario) complete(kind document.Kind) {
	if completer, ok := kind.(Completer); ok {
		completer.Complete(s)
	}
}

func (s *Scenario) completeSteps(steps []Step) {
	for i := range steps {
		step := &steps[i]
		step.Node = cmp.Or(step.Node, s.DefaultMaster())
		if step.Until != nil {
			step.Repeat, step.Every = cmp.Or(step.Repeat, new(defaultTries)), cmp.Or(step.Every, time.Second)
		}
		if step.Action != nil {
			s.complete(step.Action)
			step.Traits = step.Action.Traits()
			step.HasResults = step.HasResults || step.MayFail && step.ReportsFailure
		}
		s.completeSteps(step.Inner)
	}
}

// multiplyMinions replaces each minion that has a count by that many.
func (s *Scenario) multiplyMinions(problems *document.Problems) {
	for _, node := range s.NodesWith(Minion) {
		if node.Count == nil || *node.Count < 1 || *node.Count > maxRealMinions {
			continue
		}
		delete(s.Nodes, node.Name)
		for i := 1; i <= *node.Count; i++ {
			one := node
			one.Name, one.Count = fmt.Sprintf("%s-%d", node.Name, i), nil
			if _, taken := s.Nodes[one.Name]; taken {
				problems.Add(node.Line, "node %s: its count makes a second node named %s", node.Name, one.Name)
			}
			s.Nodes[one.Name] = one
		}
	}
}
