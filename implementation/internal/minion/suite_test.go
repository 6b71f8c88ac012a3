package minion_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

// defectVariable names the seeded defect with which the test binary runs as a tool.
const defectVariable = "MINION_SPEC_DEFECT"

func TestMain(m *testing.M) {
	if defect, ok := defects.Lookup(os.Getenv(defectVariable)); ok {
		os.Exit(saltgo.Main(os.Args, defect.Parts()))
	}
	salttest.Main(m)
}

// TestMinion covers the minion and the packages that it is made of.
func TestMinion(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(salttest.Patience)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	RunSpecs(t, "Minion")
}

var _ = BeforeEach(func() { slog.SetDefault(slog.New(slog.NewTextHandler(GinkgoWriter, nil))) })

func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

func yamlMap(text string) *value.Map {
	GinkgoHelper()
	parsed, _ := must(yamldoc.Load([]byte(text), "spec")).(*value.Map)
	return parsed.Clone()
}

// at returns the part of a value at a path such as "a:0:b", or nil.
func at(v any, path string) any {
	found, _ := pyval.Traverse(v, path, ":")
	return found
}

func write(path, content string) string {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o644)).To(Succeed())
	return path
}

// A local minion runs without a master, in this process. Its file root is salt/ under dir.
type local struct {
	*minion.Caller
	dir string
}

func newLocal(options string) local {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	file := write(filepath.Join(dir, "minion"), fmt.Sprintf(
		"id: local\nfile_client: local\nroot_dir: %[1]s\nfile_roots: {base: [%[1]s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n%s", dir, options))
	caller := must(minion.NewCaller(context.Background(), must(config.LoadMinion(file)), minion.Parts{}))
	DeferCleanup(caller.Close)
	return local{caller, dir}
}

func (l local) try(name string, words ...string) (any, error) {
	return l.Call(context.Background(), name, function.ParseCommandLine(words))
}

func (l local) call(name string, words ...string) any {
	GinkgoHelper()
	return must(l.try(name, words...))
}

// A master is a running site with a client for it.
type master struct {
	*salttest.Master
	client *localclient.Client
}

func startMaster(install salttest.Install, options string) master {
	GinkgoHelper()
	site := salttest.NewMaster(install, options).Start()
	client := localclient.New(site.Config)
	DeferCleanup(client.Close)
	return master{site, client}
}

func jobFor(id, name string, words []string) localclient.Job {
	return localclient.Job{Target: id, Function: name, Args: function.ParseCommandLine(words).Wire(), Timeout: salttest.Patience}
}

func (m master) run(id, name string, words ...string) localclient.Return {
	GinkgoHelper()
	return must(m.client.Run(context.Background(), jobFor(id, name, words)))[0]
}

func (m master) call(id, name string, words ...string) any {
	GinkgoHelper()
	return m.run(id, name, words...).Value
}

// publish starts a job and returns its id.
func (m master) publish(id, name string, words ...string) string {
	GinkgoHelper()
	return must(m.client.Publish(context.Background(), jobFor(id, name, words))).JID
}

// listen returns a function that waits for the next event whose tag starts with prefix.
func (m master) listen(prefix string) func() eventbus.Event {
	GinkgoHelper()
	listener := must(m.client.Events(context.Background(), prefix))
	DeferCleanup(listener.Close)
	return func() eventbus.Event {
		GinkgoHelper()
		ctx, cancel := context.WithTimeout(context.Background(), salttest.Patience)
		defer cancel()
		return must(listener.Next(ctx))
	}
}

// isAlive reports whether a process exists and is not a zombie.
func isAlive(pid int) bool {
	stat := hostinfo.Text(fmt.Sprintf("/proc/%d/stat", pid))
	return stat != "" && !strings.Contains(stat, ") Z ")
}

// awaitPID waits for a command to write its pid to a file.
func awaitPID(file string) (pid int) {
	GinkgoHelper()
	Eventually(func() (err error) {
		pid, err = strconv.Atoi(hostinfo.Text(file))
		return err
	}).Should(Succeed())
	return pid
}

func childrenOf(parent any) (children []int) {
	for _, status := range must(filepath.Glob("/proc/[0-9]*/status")) {
		if strings.Contains(hostinfo.Text(status), fmt.Sprintf("\nPPid:\t%v\n", parent)) {
			children = append(children, must(strconv.Atoi(filepath.Base(filepath.Dir(status)))))
		}
	}
	return children
}

func needPython() {
	if subprocess.Which("python3") == "" {
		Skip("there is no python3 on PATH")
	}
}
