package scenario

import (
	"cmp"
	"fmt"
	"net/http"
	"time"
)

// Defaults for what a file leaves out.
const (
	defaultPatience = 15 * time.Second
	defaultDeadline = 5 * time.Minute
	defaultPrefix   = "sim-"
	defaultSenders  = 8
	defaultTicks    = 10
	defaultTries    = 30
)

func (s *Scenario) applyDefaults(problems *Problems) {
	s.Patience = cmp.Or(s.Patience, defaultPatience)
	if len(s.Transports) == 0 {
		s.Transports = Transports[:1]
	}
	for name, node := range s.Nodes {
		if node.Virtual != nil {
			node.Role = cmp.Or(node.Role, Fleet)
			node.Prefix = cmp.Or(node.Prefix, defaultPrefix)
		}
		node.Name, node.Role = name, cmp.Or(node.Role, Role(name))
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
	for i, step := range s.AllSteps() {
		step.Name = cmp.Or(step.Name, fmt.Sprintf("step-%d", i+1))
		step.applyDefaults(master)
	}
	for i := range s.Checks {
		s.Checks[i].applyDefaults(master)
	}
}

// multiplyMinions replaces each minion that has a count by that many.
func (s *Scenario) multiplyMinions(problems *Problems) {
	for _, node := range s.NodesWith(Minion) {
		if node.Count == nil || *node.Count < 1 || *node.Count > maxRealMinions {
			continue
		}
		delete(s.Nodes, node.Name)
		for i := 1; i <= *node.Count; i++ {
			one := node
			one.Name, one.Count = fmt.Sprintf("%s-%d", node.Name, i), nil
			if _, taken := s.Nodes[one.Name]; taken {
				problems.add(node.Line, "node %s: its count makes a second node named %s", node.Name, one.Name)
			}
			s.Nodes[one.Name] = one
		}
	}
}

func (s *Step) applyDefaults(master string) {
	s.Node = cmp.Or(s.Node, master)
	s.Deadline = cmp.Or(s.Deadline, defaultDeadline)
	s.Concurrency = cmp.Or(s.Concurrency, 1)
	if s.Until != nil {
		s.Repeat, s.Every = cmp.Or(s.Repeat, new(defaultTries)), cmp.Or(s.Every, time.Second)
	}
	switch {
	case s.Salt != nil:
		s.Salt.TargetType = cmp.Or(s.Salt.TargetType, "glob")
	case s.HTTP != nil:
		s.HTTP.Method, s.HTTP.Token = cmp.Or(s.HTTP.Method, http.MethodPost), cmp.Or(s.HTTP.Token, new(true))
	case s.Flood != nil:
		s.Flood.Senders = cmp.Or(s.Flood.Senders, defaultSenders)
	case s.Load != nil:
		s.Load.applyDefaults()
	case s.Wait != nil:
		s.Wait.Count = cmp.Or(s.Wait.Count, new(1))
		s.Wait.Ticks = cmp.Or(s.Wait.Ticks, defaultTicks)
	}
}

func (c *Check) applyDefaults(master string) {
	c.Name = cmp.Or(c.Name, c.defaultName())
	if c.Events != nil {
		c.Events.Node = cmp.Or(c.Events.Node, master)
	}
	if c.NoResidue != nil {
		c.NoResidue.Since = cmp.Or(c.NoResidue.Since, c.NoResidue.After)
	}
}
