package pillar_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestPillar(t *testing.T) { fixture.RunSuite(t, "Pillar") }
