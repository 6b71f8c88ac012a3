package eauth_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestExternalAuthentication(t *testing.T) { fixture.RunSuite(t, "External authentication") }
