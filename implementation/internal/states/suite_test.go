package states_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

func TestMain(m *testing.M) { salttest.Main(m) }

func TestStates(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "States")
}

// outcome is the result of one state.
type outcome struct {
	ID      string `json:"__id__"`
	Result  any
	Comment string
	Changes json.RawMessage
}

// outcomesOf reads the JSON output of a state run on one minion, by ID.
func outcomesOf(output string) map[string]outcome {
	GinkgoHelper()
	var byMinion map[string]map[string]outcome
	Expect(json.Unmarshal([]byte(output), &byMinion)).To(Succeed(), output)
	byID := map[string]outcome{}
	for _, byTag := range byMinion {
		for _, o := range byTag {
			byID[o.ID] = o
		}
	}
	return byID
}

// endAs matches a state's result, its comment (a text or a matcher) and its changes as JSON.
func endAs(result, comment any, changes string) types.GomegaMatcher {
	if result == nil {
		result = BeNil()
	}
	return SatisfyAll(HaveField("Result", result), HaveField("Comment", comment),
		WithTransform(func(o outcome) string { return string(o.Changes) }, MatchJSON(changes)))
}

func failWith(text string) types.GomegaMatcher { return endAs(false, ContainSubstring(text), "{}") }

// machine is a masterless minion in a temporary directory, which "@" stands for in its files and arguments.
type machine struct {
	dir     string
	program string
	env     []string
	enter   []string // how to get into its namespaces, if it has any
}

func newMachine(install salttest.Install, grains string) *machine {
	GinkgoHelper()
	command := install.Command(context.Background(), "salt-call")
	m := &machine{dir: GinkgoT().TempDir(), program: command.Path, env: command.Env}
	if install == salttest.Go() {
		m.program = m.path("salt-call")
		Expect(os.Symlink(command.Path, m.program)).To(Succeed())
	}
	m.write("etc/minion", "id: box\nfile_client: local\nenable_fqdns_grains: False\nroot_dir: @/root\n"+
		"file_roots: {base: [@/salt]}\npillar_roots: {base: [@/pillar]}\ngrains: {"+grains+"}\n")
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m *machine) expand(text string) string { return strings.ReplaceAll(text, "@/", m.dir+"/") }

func (m *machine) write(name, content string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(m.path(name)), 0o755)).To(Succeed())
	Expect(os.WriteFile(m.path(name), []byte(m.expand(content)), 0o755)).To(Succeed())
}

func (m *machine) read(name string) string {
	GinkgoHelper()
	content, err := os.ReadFile(m.path(name))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func (m *machine) command(argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), salttest.Patience)
	DeferCleanup(cancel)
	argv = append(append([]string{}, m.enter...), argv...)
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Env = m.env
	return command
}

func (m *machine) shell(script string) string {
	GinkgoHelper()
	output, err := m.command("sh", "-ec", m.expand(script)).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}

func (m *machine) saltCall(args ...string) *exec.Cmd {
	return m.command(append([]string{m.program, "-c", m.path("etc"), "--local", "--out=json"}, args...)...)
}

// call returns the standard output and the exit status of salt-call.
func (m *machine) call(args ...string) (string, int) {
	GinkgoHelper()
	var stdout bytes.Buffer
	command := m.saltCall(args...)
	command.Stdout, command.Stderr = &stdout, GinkgoWriter
	err := command.Run()
	Expect(command.ProcessState).NotTo(BeNil(), fmt.Sprint(err))
	return stdout.String(), command.ProcessState.ExitCode()
}

func (m *machine) apply(sls string, args ...string) map[string]outcome {
	GinkgoHelper()
	m.write("salt/s.sls", sls)
	output, _ := m.call(append([]string{"state.apply", "s"}, args...)...)
	return outcomesOf(output)
}

// onBoth declares specs that saltgo must pass, and Salt too when SALTSIM_SALT names one.
func onBoth(text string, specs func(install func() salttest.Install)) bool {
	Describe(text, func() { specs(salttest.Go) })
	return Describe(text+" in Salt itself", Label("real-salt"), func() { specs(salttest.Real) })
}
