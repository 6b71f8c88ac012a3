package pyval_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestPythonValues(t *testing.T) { fixture.RunSuite(t, "Python values") }
