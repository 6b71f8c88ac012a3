package fault_test

import (
	"testing"

	"github.com/saltsim/saltsim/harness/internal/fault"
	"github.com/saltsim/saltsim/harness/internal/kindtest"
)

func TestMain(m *testing.M) { kindtest.Main(m) }

func TestFaults(t *testing.T) { kindtest.Suite(t, "Faults", fault.Kinds) }
