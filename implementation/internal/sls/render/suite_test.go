package render_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestRendering(t *testing.T) { fixture.RunSuite(t, "Rendering") }
