package eventbus_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestEventBus(t *testing.T) { fixture.RunSuite(t, "Event bus") }
