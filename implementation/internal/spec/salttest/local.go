package salttest

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/minion"
)

// A Local minion runs without a master, in this process. It serves salt/ and pillar/ under its Dir.
type Local struct {
	*minion.Caller
	Dir string
}

// NewLocal starts a minion, with options in YAML added to its own.
func NewLocal(options string) Local {
	GinkgoHelper()
	l := Local{Dir: GinkgoT().TempDir()}
	settings, err := config.LoadMinion(l.Write("minion", fmt.Sprintf("id: local\nmaster: 127.0.0.1\nfile_client: local\nroot_dir: %[1]s\n"+
		"file_roots: {base: [%[1]s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n%s", l.Dir, options)))
	Expect(err).NotTo(HaveOccurred())
	l.Caller, err = minion.NewCaller(context.Background(), settings, minion.Parts{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(l.Close)
	return l
}

// Write creates a file, and the directories above it, under Dir. It returns the file's path.
func (l Local) Write(name, content string) string {
	GinkgoHelper()
	return (&Daemon{Dir: l.Dir}).Write(name, content)
}

// Try calls a function with arguments written as on a command line.
func (l Local) Try(name string, words ...string) (any, error) {
	return l.Call(context.Background(), name, function.ParseCommandLine(words))
}

// Must is Try for a function that must succeed.
func (l Local) Must(name string, words ...string) any {
	GinkgoHelper()
	result, err := l.Try(name, words...)
	Expect(err).NotTo(HaveOccurred())
	return result
}

// At returns the part of a value at a path such as "a:0:b", or nil.
func At(v any, path string) any {
	found, _ := pyval.Traverse(v, path, ":")
	return found
}

// NeedPython skips a spec on a machine that cannot run Python extensions.
func NeedPython() {
	if subprocess.Which("python3") == "" {
		Skip("there is no python3 on PATH")
	}
}
