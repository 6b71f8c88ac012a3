package reactor_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestReactor(t *testing.T) { fixture.RunSuite(t, "Reactor") }
