package scenario

import "github.com/saltsim/saltsim/sim/x/document"

// Check is one of a scenario's own checks.
type Check struct {
	Place
	Name      string    `yaml:"name"`
	Condition Condition `yaml:",kind"`
}

// Condition is a kind of check, as far as a document knows it. How it is judged is the check package's Kind.
type Condition interface {
	document.Kind
	// Subject names the step that it judges, and is "" if it judges the whole run.
	Subject() string
	Validate(*Validator, *Check)
	Need(*Needs, *Check)
}

// Named is a Condition whose checks are not named after its kind and its step.
type Named interface{ DefaultName() string }

// Step is the name of the step that the check judges, or "".
func (c *Check) Step() string {
	if c.Condition == nil {
		return ""
	}
	return c.Condition.Subject()
}

// DefaultName is that of a check that is given none.
func (c *Check) DefaultName() string {
	switch condition := c.Condition.(type) {
	case nil:
		return ""
	case Named:
		return condition.DefaultName()
	default:
		return condition.About().Name + ":" + condition.Subject()
	}
}

// StandardCheck is one that every scenario gets where it applies.
type StandardCheck struct {
	document.About
	// Reserved keeps a scenario from giving a check of its own the same name.
	Reserved bool
	// Waivable lets a scenario waive it, and Waived then takes back what it needs, if it needs anything.
	Waivable bool
	Waived   func(*Needs)
}
