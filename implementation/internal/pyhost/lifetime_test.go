package pyhost_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
)

// ownerVariable makes the test binary an owner of a host, for a spec to kill.
const ownerVariable = "PYHOST_SPEC_OWNER"

func TestMain(m *testing.M) {
	if dir := os.Getenv(ownerVariable); dir != "" {
		_, err := pyhost.New(pyhost.Config{}).Load(context.Background(), modulesIn(dir), pyhost.Scope{})
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func modulesIn(dir string) pyhost.Source {
	return pyhost.Source{Kind: pyhost.Modules, Dirs: []string{dir}}
}

func alive(pid any) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%v/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

var _ = Describe("The child process", func() {
	It("is not needed until there is a Python file", func(ctx SpecContext) {
		host := pyhost.New(pyhost.Config{Python: "no-such-python"})
		defer host.Close()
		Expect(must(host.Load(ctx, modulesIn(writeFiles(map[string]string{"README": ""})), pyhost.Scope{})).Functions).To(BeEmpty())
		library, err := host.Load(ctx, modulesIn(writeFiles(map[string]string{"a.py": ""})), pyhost.Scope{})
		Expect(err).To(MatchError(ContainSubstring("Python extensions need no-such-python")))
		Expect(library.Failures).To(HaveKey("a"))
	})

	It("ends at Close, with what it started", func(ctx SpecContext) {
		host := pyhost.New(pyhost.Config{})
		defer host.Close()
		dir := writeFiles(map[string]string{"a.py": "import os, subprocess\ndef pids():\n    return os.getpid(), subprocess.Popen(['sleep', '300']).pid\n"})
		library := must(host.Load(ctx, modulesIn(dir), pyhost.Scope{}))
		pids := must(library.Call(ctx, "a.pids", function.Args{}, pyhost.Scope{})).([]any)
		Expect(pids).To(HaveEach(Satisfy(alive)))
		host.Close()
		Eventually(pids).ShouldNot(ContainElement(Satisfy(alive)))
		Expect(library.Call(ctx, "a.pids", function.Args{}, pyhost.Scope{})).Error().To(MatchError(pyhost.ErrClosed))
	})

	It("ends when its owner is killed, even inside C code that holds the interpreter", func() {
		dir := writeFiles(map[string]string{"a.py": "import ctypes, os\nprint(os.getpid())\nctypes.PyDLL(None).sleep(300)\n"})
		output := gbytes.NewBuffer()
		owner := exec.Command(must(os.Executable()))
		owner.Env, owner.Stdout = append(os.Environ(), ownerVariable+"="+dir), output
		Expect(owner.Start()).To(Succeed())
		defer func() { _ = owner.Process.Kill() }()
		Eventually(output).Should(gbytes.Say(`^\d+\n`))
		pid := strings.TrimSpace(string(output.Contents()))
		Expect(alive(pid)).To(BeTrue())
		Expect(owner.Process.Kill()).To(Succeed())
		Eventually(alive).WithArguments(pid).Should(BeFalse())
		Expect(owner.Wait()).To(MatchError(ContainSubstring("killed")))
	})
})
