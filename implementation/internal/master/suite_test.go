package master_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

func TestMain(m *testing.M) { salttest.Main(m) }

// TestMaster covers the master and the packages that it is made of.
func TestMaster(t *testing.T) {
	RegisterFailHandler(Fail)
	slog.SetDefault(slog.New(slog.NewTextHandler(GinkgoWriter, &slog.HandlerOptions{Level: slog.LevelDebug})))
	SetDefaultEventuallyTimeout(salttest.Patience)
	RunSpecs(t, "Master")
}

func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

func yaml(text string) any {
	GinkgoHelper()
	return must(yamldoc.Load([]byte(text), "spec"))
}

func yamlMap(text string) *value.Map {
	GinkgoHelper()
	return yaml(text).(*value.Map)
}

// tree writes files, given as path and text in turn, under dir.
func tree(dir string, files ...string) string {
	GinkgoHelper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		Expect(os.WriteFile(path, []byte(files[i+1]), 0o644)).To(Succeed())
	}
	return dir
}

// tempDir is short enough for Unix sockets.
func tempDir() string {
	dir := must(os.MkdirTemp("", "m"))
	DeferCleanup(os.RemoveAll, dir)
	return dir
}

func masterConfig(options string) *config.Master {
	GinkgoHelper()
	return must(config.NewMaster(yamlMap("root_dir: " + tempDir() + "\n" + options)))
}
