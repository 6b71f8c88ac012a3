package scenario

// The checks that every scenario gets.
const (
	SiteCameUp        = "site-came-up"
	NoCrash           = "no-crash"
	ReturnsComplete   = "returns-complete"
	DescriptorsStable = "descriptors-stable"
	NoIdleSpin        = "no-idle-spin"
	CleanShutdown     = "clean-shutdown"
	StepsRan          = "steps-ran"
)

// StandardChecks lists them.
var StandardChecks = []string{SiteCameUp, StepsRan, NoCrash, ReturnsComplete, DescriptorsStable, NoIdleSpin, CleanShutdown}

// Check is one of a scenario's own checks. Exactly one of its choices is set.
type Check struct {
	Place
	Name string `yaml:"name"`

	AllReturn   *AllReturn   `yaml:"all-return,choice"`
	Result      *Result      `yaml:"result,choice"`
	SameResult  *SameResult  `yaml:"same-result,choice"`
	Progress    *Progress    `yaml:"progress,choice"`
	NoFDLeak    *NoFDLeak    `yaml:"no-fd-leak,choice"`
	FewConnects *FewConnects `yaml:"few-connects,choice"`
	Threshold   *Threshold   `yaml:"threshold,choice"`
}

// AllReturn wants an answer from every minion of the site, and from no one else, in each result of a step.
type AllReturn struct {
	Place
	Step  string `yaml:"step,required"`
	Value *Data  `yaml:"value"`
}

// Result wants each result of a step to equal a value, or to have a key.
type Result struct {
	Place
	Step   string  `yaml:"step,required"`
	Equals *Data   `yaml:"equals,choice"`
	Has    *string `yaml:"has,choice"`
}

// SameResult wants each result of a step to equal the first result of another.
type SameResult struct {
	Place
	Step string `yaml:"step,required"`
	As   string `yaml:"as,required"`
}

// Progress wants a flood or a wait to reach its count.
type Progress struct {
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

// subject returns the check's kind and the step that it judges.
func (c *Check) subject() (kind, step string) {
	switch {
	case c.AllReturn != nil:
		return "all-return", c.AllReturn.Step
	case c.Result != nil:
		return "result", c.Result.Step
	case c.SameResult != nil:
		return "same-result", c.SameResult.Step
	case c.Progress != nil:
		return "progress", c.Progress.Step
	case c.NoFDLeak != nil:
		return "no-fd-leak", c.NoFDLeak.Per
	case c.FewConnects != nil:
		return "few-connects", c.FewConnects.During
	case c.Threshold != nil:
		return c.Threshold.subject()
	}
	return "", ""
}

// Step is the name of the step that the check judges.
func (c *Check) Step() string {
	_, step := c.subject()
	return step
}
