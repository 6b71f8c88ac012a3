package fileserver_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestFileServer(t *testing.T) { fixture.RunSuite(t, "File server") }
