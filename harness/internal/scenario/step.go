package scenario

import (
	"cmp"
	"slices"
	"time"
)

// Step is one thing to do. Exactly one of its choices is set.
type Step struct {
	Place
	Name string `yaml:"name"`
	// Node is the daemon to act on. It defaults to the default master.
	Node string `yaml:"node"`
	// After delays the step, which is of use inside parallel.
	After time.Duration `yaml:"after"`
	// Repeat runs a command or a group that many times: Concurrency at once, and their starts Every apart.
	Repeat      *int          `yaml:"repeat"`
	Concurrency int           `yaml:"concurrency"`
	Every       time.Duration `yaml:"every"`
	// Until ends the repeats at the first result that matches it.
	Until *Data `yaml:"until"`
	// Deadline is when a command is killed.
	Deadline time.Duration `yaml:"deadline"`
	Faults   Faults        `yaml:"faults"`
	// MayFail says that errors of the step and its jobs are no failure of the run.
	MayFail bool `yaml:"may-fail"`
	// Exits names a daemon that the step causes to end.
	Exits string `yaml:"exits"`
	// Process narrows a signal to the processes whose command matches this glob.
	Process string `yaml:"process"`

	Salt     *Publish `yaml:"salt,choice"`
	SaltCall *Call    `yaml:"salt-call,choice"`
	SaltRun  *Run     `yaml:"salt-run,choice"`
	SaltKey  *[]Word  `yaml:"salt-key,choice"`
	Shell    *string  `yaml:"shell,choice"`
	API      *Request `yaml:"api,choice"`
	HTTP     *HTTP    `yaml:"http,choice"`
	// LookUp runs jobs.lookup_jid for every job of an earlier step.
	LookUp *string `yaml:"look-up,choice"`
	Flood  *Flood  `yaml:"flood,choice"`
	Load   *Load   `yaml:"load,choice"`
	Wait   *Wait   `yaml:"wait,choice"`
	// Idle does nothing for a time, for bugs that only time brings out.
	Idle     *time.Duration   `yaml:"idle,choice"`
	Write    *map[string]File `yaml:"write,choice"`
	Start    *string          `yaml:"start,choice"`
	Stop     *string          `yaml:"stop,choice"`
	Restart  *string          `yaml:"restart,choice"`
	Kill     *string          `yaml:"kill,choice"`
	Signal   *string          `yaml:"signal,choice"`
	Move     *string          `yaml:"move,choice"`
	Steps    *[]Step          `yaml:"steps,choice"`
	Parallel *[]Step          `yaml:"parallel,choice"`
}

// IsCommand reports whether the step runs a tool or a script, or makes an API request.
func (s *Step) IsCommand() bool {
	return s.Salt != nil || s.SaltCall != nil || s.SaltRun != nil || s.SaltKey != nil || s.Shell != nil || s.API != nil || s.HTTP != nil
}

// Inner returns the steps of a group, and nothing for any other step.
func (s *Step) Inner() []Step {
	if group := cmp.Or(s.Steps, s.Parallel); group != nil {
		return *group
	}
	return nil
}

// Disturbs reports whether a step starts, ends or signals the daemon, so that its processes may change.
func (s *Scenario) Disturbs(node string) bool {
	return slices.ContainsFunc(s.AllSteps(), func(step *Step) bool {
		named := cmp.Or(step.Start, step.Stop, step.Restart, step.Kill)
		return named != nil && *named == node || step.Signal != nil && step.Node == node ||
			step.Exits == node || slices.Contains(step.Faults.Kill, node)
	}) || !s.Nodes[node].StartsAtOnce()
}

// Run is a function with its arguments, as `salt-run` takes it.
type Run struct {
	Place
	Function string              `yaml:"fun,required"`
	Args     []Argument          `yaml:"arg"`
	Keywords map[string]Argument `yaml:"kwarg"`
	// Flags are further options of the tool.
	Flags []Word `yaml:"flags"`
}

// Publish is a `salt` command.
type Publish struct {
	Run
	Target     string        `yaml:"tgt,required"`
	TargetType string        `yaml:"tgt_type"`
	Timeout    time.Duration `yaml:"timeout"`
	// Static prints all answers at the end, which in Salt is batch mode. Stream says the opposite, and is the default.
	Static bool  `yaml:"static"`
	Stream *bool `yaml:"stream"`
	Async  bool  `yaml:"async"`
	Batch  Word  `yaml:"batch"`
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
var Clients = []string{"local", "local_async", "runner", "runner_async", "wheel"}

// HTTP is any request to salt-api.
type HTTP struct {
	Place
	Path   string `yaml:"path,required"`
	Method string `yaml:"method"`
	Body   *Data  `yaml:"body"`
	// Token, unless false, sends the site's session token.
	Token *bool `yaml:"token"`
}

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
	Where *Data  `yaml:"where"`
	Count *int   `yaml:"count"`
	// Since counts from the start of an earlier step.
	Since string `yaml:"since"`
	// Clock and Ticks measure patience in events: the wait gives up after Ticks of them with no progress.
	Clock string `yaml:"clock"`
	Ticks int    `yaml:"ticks"`
}

// AllSteps returns every step, those inside a group before the group.
func (s *Scenario) AllSteps() []*Step { return flatten(s.Steps) }

// Flatten returns the steps inside this one, then itself.
func (s *Step) Flatten() []*Step { return append(flatten(s.Inner()), s) }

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

// FilterOfStep is the name by which the record says that an event matched a wait's pattern. For a check's pattern,
// that is the check's name.
func FilterOfStep(name string) string { return "wait " + name }
