package cli

import (
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

var topicOfMeasure = map[scenario.Measure]timeline.Topic{
	scenario.Memory: timeline.Memory, scenario.Descriptors: timeline.Kinds, scenario.Sockets: timeline.Kinds,
	scenario.Threads: timeline.Threads, scenario.Processes: timeline.Census, scenario.Zombies: timeline.Census,
	scenario.CacheFiles: timeline.CacheFiles, scenario.CacheBytes: timeline.CacheBytes,
}

// subjectsOf says which step to mark, and which charts to show, if one of a scenario's own checks fails.
func subjectsOf(s *scenario.Scenario) map[string]timeline.Subject {
	subjects := map[string]timeline.Subject{}
	for _, c := range s.Checks {
		about := func(node string, topics ...timeline.Topic) {
			subjects[c.Name] = timeline.Subject{Step: c.Step(), Node: node, Topics: append([]timeline.Topic{}, topics...)}
		}
		switch {
		case c.Threshold != nil:
		case c.NoFDLeak != nil:
			about(c.NoFDLeak.Node, timeline.Kinds)
		case c.NoGrowth != nil:
			about(c.NoGrowth.Node, topicOfMeasure[c.NoGrowth.Of])
		case c.NoResidue != nil:
			about(c.NoResidue.Node, topicOfMeasure[c.NoResidue.Of])
		case c.NoSpin != nil:
			about(c.NoSpin.Node, timeline.CPU)
		case c.Progress != nil, c.Finishes != nil:
			about("", timeline.Traffic, timeline.CPU)
		case c.Result != nil, c.States != nil, c.LogLacks != nil:
			about("") // No chart explains a wrong answer.
		default:
			about("", timeline.Traffic)
		}
	}
	return subjects
}
