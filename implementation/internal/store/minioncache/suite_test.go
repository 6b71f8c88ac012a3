package minioncache_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestMinionCache(t *testing.T) { fixture.RunSuite(t, "Minion cache") }
