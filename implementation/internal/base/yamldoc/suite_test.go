package yamldoc_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestYAML(t *testing.T) { fixture.RunSuite(t, "YAML") }
