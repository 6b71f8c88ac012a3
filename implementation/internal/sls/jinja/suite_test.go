package jinja_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestJinja(t *testing.T) { fixture.RunSuite(t, "Jinja") }
