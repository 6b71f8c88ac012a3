package scenario

// Load is a step that runs a workload.
type Load struct{ Place }

// Threshold is a check on the figures of a load step.
type Threshold struct {
	Place
	Step string `yaml:"step"`
}

func (l *Load) applyDefaults() {}

func (t *Threshold) subject() (kind, step string) { return "threshold", t.Step }

func (v validator) load(step *Step) { v.problems.add(step.Line, "load steps are not available") }

func (v validator) threshold(check Check, _ []string) {
	v.problems.add(check.Line, "thresholds are not available")
}
