package master_test

import (
	"log/slog"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

func TestMain(m *testing.M) { salttest.Main(m) }

func TestMaster(t *testing.T) {
	RegisterFailHandler(Fail)
	slog.SetDefault(slog.New(slog.NewTextHandler(GinkgoWriter, &slog.HandlerOptions{Level: slog.LevelDebug})))
	SetDefaultEventuallyTimeout(salttest.Patience)
	RunSpecs(t, "Master")
}

func must[T any](result T, err error) T {
	GinkgoHelper()
	return fixture.Must(result, err)
}
