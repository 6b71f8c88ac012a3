package main_test

import (
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

func TestMain(m *testing.M) { salttest.Main(m) }

func TestCommands(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(salttest.Patience)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "saltgo's commands")
}

// printed is the result of a tool that succeeded and said nothing on standard error.
func printed(stdout string) salttest.Result { return salttest.Result{Stdout: stdout} }

var jobID = regexp.MustCompile(`\d{20}`)
