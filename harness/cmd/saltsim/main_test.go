package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/implementation/x/saltgo"
	"github.com/saltsim/saltsim/reports/x/result"
)

// TestMain lets the test binary be saltsim, which spares building it: only test runners pass -test flags.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || !strings.HasPrefix(strings.TrimLeft(os.Args[1], "-"), "test.") {
		main()
	}
	os.Exit(m.Run())
}

func TestSaltsim(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "saltsim")
}

// workspace is a user's folder, with a temporary folder of its own so that what is left behind can be seen.
type workspace struct {
	dir, temp string
	env       []string
}

func newWorkspace() *workspace {
	temp, err := os.MkdirTemp("", "t") // Short, for the sockets below it.
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(os.RemoveAll, temp)
	return &workspace{
		dir: GinkgoT().TempDir(), temp: temp,
		env: []string{"TMPDIR=" + temp, "XDG_CACHE_HOME=" + temp, "SALTSIM_MIRROR=" + temp, "GORACE=halt_on_error=1 atexit_sleep_ms=0"},
	}
}

func (w *workspace) write(name, text string) string {
	path := filepath.Join(w.dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte(text), 0o644)).To(Succeed())
	return name
}

func program() string {
	path, err := os.Executable()
	Expect(err).NotTo(HaveOccurred())
	return path
}

func (w *workspace) start(args ...string) *gexec.Session { return w.startCommand(program(), args...) }

func (w *workspace) startCommand(name string, args ...string) *gexec.Session {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), w.env...)
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

func (w *workspace) run(code int, args ...string) (stdout, stderr string) {
	GinkgoHelper()
	session := w.start(args...).Wait()
	Expect(session.ExitCode()).To(Equal(code))
	return string(session.Out.Contents()), string(session.Err.Contents())
}

func (w *workspace) result() result.Run {
	GinkgoHelper()
	text, err := os.ReadFile(filepath.Join(w.dir, "saltsim-out", "result.json"))
	Expect(err).NotTo(HaveOccurred())
	var run result.Run
	Expect(json.Unmarshal(text, &run)).To(Succeed())
	return run
}

// processes lists those whose environment or arguments name the workspace's temporary folder, as all of a site's do.
func (w *workspace) processes() []string {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	var found []string
	for _, path := range paths {
		environ, _ := os.ReadFile(path)
		command, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
		if text := string(environ) + string(command); strings.Contains(text, w.temp+"\x00") || strings.Contains(text, w.temp+"/") {
			found = append(found, string(command))
		}
	}
	return found
}

func check(name string, verdict result.Verdict, message string) OmegaMatcher {
	return And(HaveField("Name", name), HaveField("Verdict", verdict), HaveField("Message", MatchRegexp(message)))
}

func slow() {
	if os.Getenv("SALTSIM_ALL") == "" {
		Skip("slow; make test-all runs it")
	}
}

func needDocker() {
	if exec.Command("docker", "info").Run() != nil {
		Skip("no Docker engine answers")
	}
}

// salt writes a folder target: scripts that run a line of shell and then saltgo. It returns the folder.
func (w *workspace) salt(folder, line string) string {
	links := filepath.Join(w.dir, "links")
	Expect(os.MkdirAll(links, 0o755)).To(Succeed())
	for _, tool := range saltgo.Tools {
		Expect(os.Symlink(program(), filepath.Join(links, tool))).To(Or(Succeed(), MatchError(os.ErrExist)))
		script := w.write(filepath.Join(folder, tool), "#!/bin/sh\n"+line+"\nexec '"+filepath.Join(links, tool)+"' \"$@\"\n")
		Expect(os.Chmod(filepath.Join(w.dir, script), 0o755)).To(Succeed())
	}
	return folder
}
