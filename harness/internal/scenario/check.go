package scenario

import "cmp"

// The checks that every scenario gets.
const (
	SiteCameUp        = "site-came-up"
	NoErrors          = "no-errors"
	NoCrash           = "no-crash"
	ReturnsComplete   = "returns-complete"
	DescriptorsStable = "descriptors-stable"
	NoIdleSpin        = "no-idle-spin"
	CleanShutdown     = "clean-shutdown"
	StepsRan          = "steps-ran"
)

// StandardChecks lists them.
var StandardChecks = []string{SiteCameUp, StepsRan, NoErrors, NoCrash, ReturnsComplete, DescriptorsStable, NoIdleSpin, CleanShutdown}

// Check is one of a scenario's own checks. Exactly one of its choices is set.
type Check struct {
	Place
	Name string `yaml:"name"`

	AllReturn   *AllReturn   `yaml:"all-return,choice"`
	Result      *Result      `yaml:"result,choice"`
	SameResult  *SameResult  `yaml:"same-result,choice"`
	States      *States      `yaml:"states,choice"`
	Progress    *OfStep      `yaml:"progress,choice"`
	NoFDLeak    *NoFDLeak    `yaml:"no-fd-leak,choice"`
	FewConnects *FewConnects `yaml:"few-connects,choice"`
	Finishes    *OfStep      `yaml:"finishes,choice"`
	Returns     *OfStep      `yaml:"returns,choice"`
	Events      *Events      `yaml:"events,choice"`
	NoGrowth    *NoGrowth    `yaml:"no-growth,choice"`
	NoResidue   *NoResidue   `yaml:"no-residue,choice"`
	NoSpin      *NoSpin      `yaml:"no-spin,choice"`
	LogLacks    *LogLacks    `yaml:"log-lacks,choice"`
	Threshold   *Threshold   `yaml:"threshold,choice"`
}

// AllReturn wants an answer from every minion of the site, and from no one else, in each result of a step.
type AllReturn struct {
	Place
	Step  string `yaml:"step,required"`
	Value *Data  `yaml:"value"`
	// From is a glob for the ids of the minions that count.
	From string `yaml:"from"`
}

// Result wants each result of a step to meet one condition.
type Result struct {
	Place
	Step    string   `yaml:"step,required"`
	Equals  *Data    `yaml:"equals,choice"`
	Has     *string  `yaml:"has,choice"`
	Matches *Data    `yaml:"matches,choice"`
	Avoids  *Data    `yaml:"avoids,choice"`
	AtMost  *float64 `yaml:"at-most,choice"`
	AtLeast *float64 `yaml:"at-least,choice"`
	Status  *int     `yaml:"status,choice"`
}

// SameResult wants each result of a step to equal the first result of another.
type SameResult struct {
	Place
	Step string `yaml:"step,required"`
	As   string `yaml:"as,required"`
}

// States wants each result of a step to be a state run in which nothing failed.
type States struct {
	Place
	Step string `yaml:"step,required"`
	// Except holds globs for the ids of the states that may fail.
	Except []string `yaml:"except"`
	// Unchanged also wants no state to change anything or, in a dry run, to say that it would.
	Unchanged bool `yaml:"unchanged"`
}

// OfStep is a check that needs nothing but its step.
type OfStep struct {
	Place
	Step string `yaml:"step,required"`
}

// NoFDLeak wants a node's descriptors not to grow with a step's operations.
type NoFDLeak struct {
	Place
	Node string `yaml:"node,required"`
	Per  string `yaml:"per,required"`
}

// FewConnects wants the master's processes to reuse their connections to the event bus during a step.
type FewConnects struct {
	Place
	During string `yaml:"during,required"`
}

// Events bounds the number of matching events on a master's bus.
type Events struct {
	Place
	Tag    string `yaml:"tag,required"`
	Where  *Data  `yaml:"where"`
	Node   string `yaml:"node"`
	During string `yaml:"during"`
	Since  string `yaml:"since"`
	// Per is a tag, for each event of which the bounds hold.
	Per     string   `yaml:"per"`
	AtLeast *float64 `yaml:"at-least"`
	AtMost  *float64 `yaml:"at-most"`
	Exactly *float64 `yaml:"exactly"`
}

// Measure is something that a node has more or less of.
type Measure string

// The measures.
const (
	Memory      Measure = "memory"
	Descriptors Measure = "descriptors"
	Sockets     Measure = "sockets"
	Threads     Measure = "threads"
	Goroutines  Measure = "goroutines"
	Processes   Measure = "processes"
	Zombies     Measure = "zombies"
	CacheFiles  Measure = "files"
	CacheBytes  Measure = "disk"
)

// Measures lists them.
var Measures = []Measure{Memory, Descriptors, Sockets, Threads, Goroutines, Processes, Zombies, CacheFiles, CacheBytes}

// NoGrowth bounds what a node gains with each operation of a step.
type NoGrowth struct {
	Place
	Node  string  `yaml:"node,required"`
	Of    Measure `yaml:"of,required"`
	Per   string  `yaml:"per,required"`
	Limit Amount  `yaml:"limit,required"`
}

// NoResidue bounds what a node is left with after a step.
type NoResidue struct {
	Place
	Node  string  `yaml:"node,required"`
	Of    Measure `yaml:"of,required"`
	After string  `yaml:"after,required"`
	// Since is the step before which the level to return to is taken. It defaults to After.
	Since string `yaml:"since"`
	Limit Amount `yaml:"limit"`
}

// NoSpin wants no process of a node to run all through a step.
type NoSpin struct {
	Place
	Node   string `yaml:"node,required"`
	During string `yaml:"during,required"`
}

// LogLacks wants no line of a node's log to match a regular expression.
type LogLacks struct {
	Place
	Node string `yaml:"node,required"`
	Text string `yaml:"text,required"`
}

// subject returns the check's kind and the step that it judges.
func (c *Check) subject() (kind, step string) {
	switch {
	case c.AllReturn != nil:
		return "all-return", c.AllReturn.Step
	case c.Result != nil:
		return "result", c.Result.Step
	case c.SameResult != nil:
		return "same-result", c.SameResult.Step
	case c.States != nil:
		return "states", c.States.Step
	case c.Progress != nil:
		return "progress", c.Progress.Step
	case c.NoFDLeak != nil:
		return "no-fd-leak", c.NoFDLeak.Per
	case c.FewConnects != nil:
		return "few-connects", c.FewConnects.During
	case c.Finishes != nil:
		return "finishes", c.Finishes.Step
	case c.Returns != nil:
		return "returns", c.Returns.Step
	case c.Events != nil:
		return "events", cmp.Or(c.Events.During, c.Events.Since)
	case c.NoGrowth != nil:
		return "no-growth", c.NoGrowth.Per
	case c.NoResidue != nil:
		return "no-residue", c.NoResidue.After
	case c.NoSpin != nil:
		return "no-spin", c.NoSpin.During
	case c.LogLacks != nil:
		return "log-lacks", ""
	}
	return "", ""
}

// Step is the name of the step that the check judges, or "" if it judges the whole run.
func (c *Check) Step() string {
	_, step := c.subject()
	return step
}

func (c *Check) defaultName() string {
	kind, step := c.subject()
	switch {
	case c.Threshold != nil:
		return c.Threshold.Text
	case c.LogLacks != nil:
		step = c.LogLacks.Node
	case c.Events != nil && step == "":
		step = c.Events.Tag
	}
	return kind + ":" + step
}
