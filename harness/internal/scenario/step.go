package scenario

import (
	"slices"
	"time"

	"github.com/saltsim/saltsim/sim/x/document"
)

// Step is one thing to do, with what all kinds of step have in common.
type Step struct {
	Place
	Name  string        `yaml:"name" doc:"What checks and messages call it."`
	Node  string        `yaml:"node" doc:"The node to act on. By default the default master."`
	User  string        `yaml:"user" doc:"The account that runs a tool or a script."`
	After time.Duration `yaml:"after" doc:"A delay before the step, which is of use inside parallel."`

	Faults    []Fault       `yaml:"faults" doc:"Faults that begin with the step, and end with it."`
	FaultsFor time.Duration `yaml:"faults-for" doc:"The faults last this long instead, while later steps go on."`

	Action Action `yaml:",kind"`

	Repeat      *int          `yaml:"repeat" doc:"Runs a command or a group that many times."`
	Concurrency int           `yaml:"concurrency" default:"1" doc:"How many of a command's repeats run at once."`
	Every       time.Duration `yaml:"every" doc:"The least time from the start of one repeat to the next."`
	Until       *Data         `yaml:"until" doc:"Repeats a command until its result matches this pattern, by default 30 times and a second apart. Only the last result is kept."`
	OrStop      bool          `yaml:"or-stop" doc:"If until never matches, no later step is played."`
	Deadline    time.Duration `yaml:"deadline" default:"5m" doc:"When a command is killed."`
	MayFail     bool          `yaml:"may-fail" doc:"Errors of the step and of its jobs do not fail the run."`
	Exits       string        `yaml:"exits" doc:"A daemon that the step causes to end. The step waits for that."`

	Keep map[string]string `yaml:"keep" doc:"Names for [values](scenarios.md#values) of its last result, each with its path."`

	// Traits are the action's, once the scenario has been read.
	Traits
}

// Action is a kind of step, as far as a document knows it. How it is played is the engine's Action.
type Action interface {
	document.Kind
	Traits() Traits
	Validate(*Validator, *Step)
	Need(*Needs, *Step)
}

// Fault is a kind of fault, as far as a document knows it. How it begins and ends is the engine's Fault.
type Fault interface {
	document.Kind
	// Applies says why the fault could touch nothing in a site of these nodes, or returns nil.
	Applies(*Scenario) error
	Validate(*Validator, *Step)
	Need(*Needs, *Step)
}

// Traits are what the engine and the checks may know of an action without knowing its kind.
type Traits struct {
	// IsCommand is set if it runs once and gives a result. HasResults is set too if it gives several.
	IsCommand, HasResults bool
	// IsHTTP is set if its status is that of salt-api.
	IsHTTP bool
	// ReportsFailure is set if it gives a result only where the step may fail.
	ReportsFailure bool
	// IsProgram is set if it starts one, which prints, has a cost and can run as another user.
	IsProgram bool
	// OnAnyDaemon lets the step's node be another than a master. If there are Helpers, it may be one of those roles,
	// and must be unless OnAnyDaemon is set too.
	OnAnyDaemon bool
	Helpers     []Role
	Call        Call

	// Unit names what it does many of. HasHalves is set if it can do half of them without a repeat, and IsTimed if
	// they are stretches of time.
	Unit               string
	HasHalves, IsTimed bool
	// Progress is set if it waits for a count.
	Progress *Progress
	// SendsFailures is set if it sends returns that fail on purpose.
	SendsFailures bool

	// Inner are the steps of a group, which is IsGroup even if there are none.
	Inner               []Step
	IsGroup, IsParallel bool

	// IsHarmless is set if it runs nothing of the user's choice but the Functions.
	IsHarmless bool
	Functions  []string
	// Lasts is set if it leaves the site changed until another step undoes that.
	Lasts bool
	// LeavesMasterAlone is set if it may run against a master that saltsim did not start.
	LeavesMasterAlone bool
}

// Progress words how far a step got.
type Progress struct {
	Reached func(done int) string
	Stalled func(done, want int) string
	// Clock is the tag of the events that measure its patience, if any do.
	Clock string
	// OfMaster is set if only the default master can hold it up.
	OfMaster bool
}

// IsRepeated reports whether the step runs a known number of times, and more than once.
func (s *Step) IsRepeated() bool { return s.Repeat != nil && *s.Repeat >= 2 && s.Until == nil }

// AllSteps returns every step, those inside a group before the group.
func (s *Scenario) AllSteps() []*Step { return flatten(s.Steps) }

// Flatten returns the steps inside this one, then itself.
func (s *Step) Flatten() []*Step { return append(flatten(s.Inner), s) }

func flatten(steps []Step) []*Step {
	var all []*Step
	for i := range steps {
		all = append(all, steps[i].Flatten()...)
	}
	return all
}

// Step returns the step of that name, or nil.
func (s *Scenario) Step(name string) *Step {
	for _, step := range s.AllSteps() {
		if step.Name == name {
			return step
		}
	}
	return nil
}

// Around lists a step and the groups that hold it.
func (s *Scenario) Around(step *Step) []*Step {
	return slices.DeleteFunc(s.AllSteps(), func(group *Step) bool { return !slices.Contains(group.Flatten(), step) })
}

// MayFail reports whether the step, or a group around it, says that it may fail.
func (s *Scenario) MayFail(step *Step) bool {
	return slices.ContainsFunc(s.Around(step), func(group *Step) bool { return group.MayFail })
}

// Beside lists the steps that may run in parallel with a step.
func (s *Scenario) Beside(step *Step) (others []*Step) {
	for _, group := range s.Around(step) {
		for i := 0; group.IsParallel && i < len(group.Inner) && group != step; i++ {
			if branch := group.Inner[i].Flatten(); !slices.Contains(branch, step) {
				others = append(others, branch...)
			}
		}
	}
	return others
}
