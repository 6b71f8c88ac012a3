package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// report gives the figures of the judged stages, and those of every stage alone.
func (p *loadJudge) report(judged stretch) *result.Load {
	load := &result.Load{LoadFigures: p.figures(judged), Deployment: p.setup.Deployment, Stages: []result.LoadStage{}, Timeline: []result.LoadPoint{}}
	for _, one := range p.stages {
		load.Stages = append(load.Stages, result.LoadStage{
			Step: one.step, Number: one.Number, Minions: one.Minions, Scale: one.Scale, Seconds: one.Duration.Seconds(),
			LoadFigures: p.figures(stretch{one}),
		})
		for _, why := range one.LeftOut {
			if !slices.Contains(load.LeftOut, why) {
				load.LeftOut = append(load.LeftOut, why)
			}
		}
	}
	for _, daemon := range load.Daemons {
		for _, unit := range []plan.Unit{plan.Bytes, plan.Number} {
			if why := p.stages.unread(daemon.Node, unit); why != "" {
				load.LeftOut = append(load.LeftOut, why)
			}
		}
	}
	if len(load.Daemons) == 0 && p.setup.Deployment != "" {
		load.LeftOut = append(load.LeftOut, "the master's CPU, memory and descriptors: "+needsPID)
	}
	if p.setup.Deployment != "" && p.setup.Version == "" {
		load.LeftOut = append(load.LeftOut, "the master's version: asking for it takes --config-dir, or --api with the runner client")
	}
	load.Complaints = p.stages.complaints()
	load.Lacked, _ = p.stages.sum(func(one stage) map[string]int { return one.Lacked })
	for _, i := range append(p.stages.intervals(), p.afterwards...) {
		point := result.LoadPoint{At: i.at.Seconds(), Online: i.Online, GeneratorCPU: ratio(i.GeneratorCPU.Seconds(), i.Length.Seconds())}
		point.Resent = ratio(float64(i.Resent), i.Length.Seconds())
		for _, op := range i.Operations {
			point.Operations = append(point.Operations, result.LoadOperationOf(op, i.Length))
		}
		load.Timeline = append(load.Timeline, point)
	}
	return load
}

// quotedComplaints is how many a report shows.
const quotedComplaints = 5

// complaints leaves out those of a job as a whole, which its minions have too.
func (s stretch) complaints() (all []result.LoadComplaint) {
	for _, one := range s {
		for _, op := range one.Operations {
			for _, c := range op.Complaints {
				at := slices.IndexFunc(all, func(known result.LoadComplaint) bool { return known.Operation == op.Name && known.Text == c.Text })
				if at >= 0 {
					all[at].Count += c.Count
				} else if !strings.HasSuffix(op.Name, plan.AllSuffix) {
					all = append(all, result.LoadComplaint{Operation: op.Name, Text: c.Text, Count: c.Count})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b result.LoadComplaint) int { return b.Count - a.Count })
	return all[:min(len(all), quotedComplaints)]
}

const needsPID = "they are measured on the master's own machine, with --pid"

func (p *loadJudge) figures(s stretch) result.LoadFigures {
	returns, _ := s.returns()
	figures := result.LoadFigures{
		Operations: []result.LoadOperation{}, Daemons: s.daemons(),
		Returns: result.LoadReturns{
			Expected: returns.Expected(), Delivered: returns.Delivered, NeverReceived: returns.NeverReceived,
			Unanswered: returns.Unanswered, Doubled: returns.Doubled, Lost: returns.Lost,
		},
		Generator: result.LoadGenerator{Cores: p.setup.Cores, Lag: longestLag(s.intervals()).Seconds()},
	}
	figures.Resent, _ = s.resent()
	for _, one := range s {
		figures.Polled += one.Polled
		figures.SignIn.Minions += one.SignedIn
		figures.SignIn.Seconds += one.SignIn.Seconds()
	}
	figures.SignIn.PerSecond = ratio(float64(figures.SignIn.Minions), figures.SignIn.Seconds)
	for _, op := range s.operations() {
		figures.Operations = append(figures.Operations, result.LoadOperation{
			Name: op.Name, Count: op.Count, Failed: op.Failed, Errors: op.Errors, Dropped: op.Dropped + op.Skipped, PerSecond: op.perSecond(),
			P50: op.percentile(50), P95: op.percentile(95), P99: op.percentile(99), Max: op.percentile(100),
		})
	}
	working := s.phase(false)
	for _, i := range working {
		figures.Generator.CPU += ratio(i.GeneratorCPU.Seconds(), lengthOf(working).Seconds())
	}
	return figures
}

func (o *operation) perSecond() float64 { return ratio(float64(o.Count-o.Failed-o.Errors), o.seconds) }

// secondsOf is the time over which an operation's rate is taken.
func (s stage) secondsOf(name string) float64 {
	switch name {
	case plan.SignInOperation:
		return s.SignIn.Seconds()
	case plan.AuthOperation:
		return lengthOf(s.intervals).Seconds()
	}
	return s.Duration.Seconds()
}

// daemons takes CPU over the operations, leaving out a sign-in before them, and the peaks over everything.
func (s stretch) daemons() []result.LoadDaemon {
	working := s.phase(false)
	seconds := lengthOf(working).Seconds()
	returns, _ := s.returns()
	var daemons []result.LoadDaemon
	for _, node := range nodesOf(s.intervals()) {
		daemon := result.LoadDaemon{Node: node, Processes: []result.LoadProcess{}}
		seen := map[int]int{}
		process := func(p record.Process) *result.LoadProcess {
			at := slices.IndexFunc(daemon.Processes, func(known result.LoadProcess) bool { return known.PID == p.PID })
			if at < 0 {
				at, daemon.Processes = len(daemon.Processes), append(daemon.Processes, result.LoadProcess{PID: p.PID})
			}
			if p.State != "Z" || daemon.Processes[at].Command == "" { // A zombie has lost its title.
				daemon.Processes[at].Command = p.Command
			}
			return &daemon.Processes[at]
		}
		for _, c := range changesOf(s.intervals(), node) {
			var memory uint64
			for _, p := range c.after.Processes {
				raise(&process(p).LoadUsage, p.PSS, p.Descriptors)
				if memory += p.PSS; processIn(c.before, p.PID) != nil {
					seen[p.PID]++
				}
			}
			raise(&daemon.LoadUsage, memory, c.after.Descriptors())
		}
		for _, c := range changesOf(working, node) {
			spend(&daemon.LoadUsage, c.used().Seconds(), seconds)
			for _, p := range c.after.Processes {
				spend(&process(p).LoadUsage, c.usedBy(p).Seconds(), seconds)
			}
		}
		daemon.CPUPerReturn = ratio(daemon.CPUSeconds, float64(returns.Delivered+returns.Doubled))
		daemon.Processes = slices.DeleteFunc(daemon.Processes, func(p result.LoadProcess) bool { return seen[p.PID] == 0 })
		slices.SortStableFunc(daemon.Processes, func(a, b result.LoadProcess) int { return cmp.Compare(b.CPU, a.CPU) })
		daemons = append(daemons, daemon)
	}
	return daemons
}

func raise(usage *result.LoadUsage, memory uint64, descriptors int) {
	usage.Memory, usage.Descriptors = max(usage.Memory, memory), max(usage.Descriptors, descriptors)
}

func spend(usage *result.LoadUsage, used, over float64) {
	usage.CPUSeconds += used
	usage.CPU = ratio(usage.CPUSeconds, over)
}

func nodesOf(intervals []interval) []string {
	var nodes []string
	for _, i := range intervals {
		for _, c := range i.daemons {
			if !slices.Contains(nodes, c.after.Node) {
				nodes = append(nodes, c.after.Node)
			}
		}
	}
	return nodes
}

func changesOf(intervals []interval, node string) []change {
	var changes []change
	for _, i := range intervals {
		for _, c := range i.daemons {
			if c.after.Node == node {
				changes = append(changes, c)
			}
		}
	}
	return changes
}
