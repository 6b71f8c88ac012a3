package interop_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

func TestMain(m *testing.M) { salttest.Main(m) }

func TestInterop(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(salttest.Patience)
	RunSpecs(t, "Interoperation")
}

// install is salttest.Go or salttest.Real, to be called inside a spec.
type install = func() salttest.Install

var realSalt = Label("real-salt")

// must returns a result, and fails the spec if it came with an error.
func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

// printed returns what a tool printed, and fails the spec if the tool failed.
func printed(result salttest.Result) string {
	GinkgoHelper()
	Expect(result.Status).To(BeZero(), "%s%s", result.Stdout, result.Stderr)
	return result.Stdout
}
