package jobcache_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestJobCache(t *testing.T) { fixture.RunSuite(t, "Job cache") }
