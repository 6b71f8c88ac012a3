package scenario

import "time"

// Step is one thing to do. Exactly one of its choices is set.
type Step struct {
	Place
	Name string `yaml:"name"`
	// Repeat runs a command that many times, one after another.
	Repeat *int `yaml:"repeat"`
	// Deadline is when a command is killed.
	Deadline time.Duration `yaml:"deadline"`
	Faults   Faults        `yaml:"faults"`

	Salt     *Publish `yaml:"salt,choice"`
	SaltCall *Call    `yaml:"salt-call,choice"`
	SaltRun  *Run     `yaml:"salt-run,choice"`
	API      *Request `yaml:"api,choice"`
	// LookUp runs jobs.lookup_jid for every job of an earlier step.
	LookUp *string `yaml:"look-up,choice"`
	Flood  *Flood  `yaml:"flood,choice"`
	Load   *Load   `yaml:"load,choice"`
	Wait   *Wait   `yaml:"wait,choice"`
	// Idle does nothing for a time, for bugs that only time brings out.
	Idle     *time.Duration   `yaml:"idle,choice"`
	Write    *map[string]File `yaml:"write,choice"`
	Stop     *string          `yaml:"stop,choice"`
	Parallel *[]Step          `yaml:"parallel,choice"`
}

// IsCommand reports whether the step runs a tool or makes an API request.
func (s *Step) IsCommand() bool {
	return s.Salt != nil || s.SaltCall != nil || s.SaltRun != nil || s.API != nil
}

// Faults last as long as their step.
type Faults struct {
	Place
	// StalledListeners connect to the master's event socket and never read.
	StalledListeners int `yaml:"stalled-listeners"`
}

// Run is a function with its arguments, as `salt-run` takes it.
type Run struct {
	Place
	Function string          `yaml:"fun,required"`
	Args     []Word          `yaml:"arg"`
	Keywords map[string]Word `yaml:"kwarg"`
}

// Publish is a `salt` command.
type Publish struct {
	Run
	Target     string        `yaml:"tgt,required"`
	TargetType string        `yaml:"tgt_type"`
	Timeout    time.Duration `yaml:"timeout"`
}

// TargetFlags maps each tgt_type to the flag of `salt` that selects it.
var TargetFlags = map[string]string{
	"glob": "", "pcre": "-E", "list": "-L", "grain": "-G", "grain_pcre": "-P", "pillar": "-I",
	"pillar_pcre": "-J", "ipcidr": "-S", "compound": "-C", "nodegroup": "-N",
}

// Call is a `salt-call` command on a real minion.
type Call struct {
	Run
	Node string `yaml:"node,required"`
}

// Request is a request to salt-api.
type Request struct {
	Place
	Client     string `yaml:"client,required"`
	Target     string `yaml:"tgt"`
	TargetType string `yaml:"tgt_type"`
	Function   string `yaml:"fun,required"`
	Args       []Data `yaml:"arg"`
	Keywords   Data   `yaml:"kwarg"`
}

// Clients are the salt-api clients that a request may name.
var Clients = []string{"local", "local_async", "runner"}

// Flood has the virtual minions send returns back to back.
type Flood struct {
	Place
	Returns int `yaml:"returns,required"`
	// Size is the bytes of text in each return.
	Size int `yaml:"size"`
	// Failing is how many of the returns are failed state runs.
	Failing int `yaml:"failing"`
	// Senders is how many minions send at once.
	Senders int `yaml:"senders"`
}

// Wait lasts until Count events have matched.
type Wait struct {
	Place
	Event string `yaml:"event,required"`
	Count *int   `yaml:"count"`
	// Since counts from the start of an earlier step.
	Since string `yaml:"since"`
	// Clock and Ticks measure patience in events: the wait gives up after Ticks of them with no progress.
	Clock string `yaml:"clock"`
	Ticks int    `yaml:"ticks"`
}

// AllSteps returns every step, those inside `parallel` before their parent.
func (s *Scenario) AllSteps() []*Step { return flatten(s.Steps) }

// Flatten returns the steps inside this one, then itself.
func (s *Step) Flatten() []*Step {
	if s.Parallel == nil {
		return []*Step{s}
	}
	return append(flatten(*s.Parallel), s)
}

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
