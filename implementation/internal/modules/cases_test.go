package modules_test

import (
	"github.com/saltsim/saltsim/implementation/internal/spec/conformance"
)

// One suite runs the cases of every module, so a module needs no test binary of its own.
const cases = "*/testdata/*.txtar"

var _ = conformance.Cases(cases)
