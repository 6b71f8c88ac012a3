package peer_test

import (
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

func TestPeers(t *testing.T) { fixture.RunSuite(t, "Peers") }
