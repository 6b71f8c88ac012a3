package step_test

import (
	"testing"

	"github.com/saltsim/saltsim/harness/internal/kindtest"
	"github.com/saltsim/saltsim/harness/internal/step"
)

func TestMain(m *testing.M) { kindtest.Main(m) }

func TestSteps(t *testing.T) { kindtest.Suite(t, "Steps", step.Kinds) }
