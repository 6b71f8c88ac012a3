package target_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestTargets(t *testing.T) { fixture.RunSuite(t, "Targets") }
