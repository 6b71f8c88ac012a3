package scenario

// Load is a step that runs a workload.
type Load struct{ Place }

func (l *Load) applyDefaults() {}

func (v validator) load(step *Step) { v.problems.add(step.Line, "load steps are not available") }

func (v validator) threshold(check Check) {
	v.problems.add(check.Line, "thresholds are not available")
}
