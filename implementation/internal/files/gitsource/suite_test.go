package gitsource_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestGitRemotes(t *testing.T) { fixture.RunSuite(t, "Git remotes") }
