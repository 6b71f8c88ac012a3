// Package salttest starts masters and minions on loopback for Ginkgo specs: saltgo's, Salt's, or a mix.
//
//	func TestMain(m *testing.M) { salttest.Main(m) }
//
//	master := salttest.NewMaster(salttest.Go(), "timeout: 30").Start()
//	master.AddMinion(salttest.Real(), "web1", "grains: {role: web}").Start()
//	Expect(master.Run("salt", "*", "test.ping").Stdout).To(Equal("web1:\n    True\n"))
//
// Everything is a real process, which ends with the node that started it: a spec, a BeforeAll or a BeforeSuite.
package salttest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/tools/cli"
)

// Patience bounds every wait. It is generous because the machine may be busy.
const Patience = 2 * time.Minute

var mainCalled bool

// Main is the body of a suite's TestMain. It lets the test binary run as saltgo's tools, so none has to be built.
func Main(m *testing.M) {
	if slices.Contains(cli.Names(), filepath.Base(os.Args[0])) || os.Args[0] == "saltgo" {
		os.Exit(cli.Main(os.Args, cli.Parts{}))
	}
	mainCalled = true
	os.Exit(m.Run())
}

// An Install is a set of Salt's executables.
type Install struct{ dir string }

// Go returns saltgo, as it is compiled into this test binary.
func Go() Install { return Install{} }

// Real returns the Salt whose executables are in the directory that SALTSIM_SALT names, and skips the spec if there is none.
func Real() Install {
	dir := os.Getenv("SALTSIM_SALT")
	if dir == "" {
		Skip("SALTSIM_SALT does not name a directory of Salt's executables")
	}
	return Install{dir}
}

// Command prepares a run of one of the tools. The process is killed if the test binary dies.
func (i Install) Command(ctx context.Context, tool string, args ...string) *exec.Cmd {
	GinkgoHelper()
	cmd := exec.CommandContext(ctx, filepath.Join(i.dir, tool), args...)
	if i.dir == "" {
		Expect(mainCalled).To(BeTrue(), "the suite's TestMain must call salttest.Main")
		self, err := os.Executable()
		Expect(err).NotTo(HaveOccurred())
		cmd = exec.CommandContext(ctx, self, args...)
		cmd.Args[0] = tool
	}
	// Without this setting a binary with the race detector sleeps for a second as it exits.
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	cmd.Env = slices.DeleteFunc(cmd.Env, func(variable string) bool { return strings.HasPrefix(variable, "SUDO_USER=") })
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Path returns an executable that runs as one of the tools, for another program to start.
func (i Install) Path(tool string) string {
	GinkgoHelper()
	path := i.Command(context.Background(), tool).Path
	if i.dir != "" {
		return path
	}
	link := filepath.Join(GinkgoT().TempDir(), tool)
	Expect(os.Symlink(path, link)).To(Succeed())
	return link
}

// Result is how a tool ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a tool to its end, with the given text on its standard input.
func (i Install) Run(input, tool string, args ...string) Result {
	GinkgoHelper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := i.Command(ctx, tool, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	err := cmd.Run()
	Expect(ctx.Err()).NotTo(HaveOccurred(), "%s %v did not end:\n%s%s", tool, args, &stdout, &stderr)
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Expect(err).NotTo(HaveOccurred())
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}
