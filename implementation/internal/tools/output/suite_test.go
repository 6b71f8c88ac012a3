package output_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestOutputters(t *testing.T) { fixture.RunSuite(t, "Outputters") }
