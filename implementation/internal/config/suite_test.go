package config_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestConfiguration(t *testing.T) { fixture.RunSuite(t, "Configuration") }
