package salttest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Machine is a masterless minion in a temporary directory, which "@" stands for in its files and arguments.
// Programs in its bin/ stand in for those of the system.
type Machine struct {
	dir     string
	program string
	env     []string
	enter   []string // how to get into its namespaces, if it has any
}

// NewMachine configures a machine with the given grains, written as the inside of a YAML mapping.
func NewMachine(install Install, grains string) *Machine {
	GinkgoHelper()
	m := &Machine{dir: GinkgoT().TempDir(), program: install.Path("salt-call")}
	m.env = append(install.Command(context.Background(), "salt-call").Env, "PATH="+m.Path("bin")+":"+os.Getenv("PATH"))
	m.Write("etc/minion", "id: box\nmaster: 127.0.0.1\nfile_client: local\nenable_fqdns_grains: False\nroot_dir: @/root\n"+
		"file_roots: {base: [@/salt]}\npillar_roots: {base: [@/pillar]}\ngrains: {"+grains+"}\n")
	return m
}

// Path returns the path of one of the machine's files.
func (m *Machine) Path(name string) string { return filepath.Join(m.dir, name) }

// Expand replaces "@" with the machine's directory.
func (m *Machine) Expand(text string) string { return strings.ReplaceAll(text, "@/", m.dir+"/") }

// Write creates an executable file, and the directories above it.
func (m *Machine) Write(name, content string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(m.Path(name)), 0o755)).To(Succeed())
	Expect(os.WriteFile(m.Path(name), []byte(m.Expand(content)), 0o755)).To(Succeed())
}

// Read returns a file's content.
func (m *Machine) Read(name string) string {
	GinkgoHelper()
	content, err := os.ReadFile(m.Path(name))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

// Command prepares a run of a program on the machine.
func (m *Machine) Command(argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	DeferCleanup(cancel)
	argv = append(append([]string{}, m.enter...), argv...)
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Env = m.env
	return command
}

// Shell runs a script that must succeed, and returns its output.
func (m *Machine) Shell(script string) string {
	GinkgoHelper()
	output, err := m.Command("sh", "-ec", m.Expand(script)).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}

// SaltCall prepares a run of salt-call that prints JSON.
func (m *Machine) SaltCall(args ...string) *exec.Cmd {
	return m.Command(append([]string{m.program, "-c", m.Path("etc"), "--local", "--out=json"}, args...)...)
}

// Call returns the standard output and the exit status of salt-call.
func (m *Machine) Call(args ...string) (string, int) {
	GinkgoHelper()
	var stdout bytes.Buffer
	command := m.SaltCall(args...)
	command.Stdout, command.Stderr = &stdout, GinkgoWriter
	err := command.Run()
	Expect(command.ProcessState).NotTo(BeNil(), fmt.Sprint(err))
	return stdout.String(), command.ProcessState.ExitCode()
}

// Apply applies the text of an SLS file, and returns the outcomes by ID.
func (m *Machine) Apply(sls string, args ...string) map[string]Outcome {
	GinkgoHelper()
	m.Write("salt/s.sls", sls)
	output, _ := m.Call(append([]string{"state.apply", "s"}, args...)...)
	return OutcomesOf(output)
}

// OnBoth declares specs that saltgo must pass, and Salt too when SALTSIM_SALT names one.
func OnBoth(text string, specs func(install func() Install)) bool {
	Describe(text, func() { specs(Go) })
	return Describe(text+" in Salt itself", Label("real-salt"), func() { specs(Real) })
}

// Answers calls functions one after another, written as in a template, and returns their answers as a JSON list.
func (m *Machine) Answers(calls string) string {
	GinkgoHelper()
	return m.Apply("all: {test.show_notification: [text: {{ [" + calls + "] | json | json }}]}")["all"].Comment
}

// AddModule gives the machine a site's own execution module, written in Python. Its functions can call
// note(*words), which adds a line to the machine's file "notes".
func (m *Machine) AddModule(name, source string) {
	GinkgoHelper()
	NeedPython()
	m.Write("etc/minion.d/own.conf", "module_dirs: [@/own]")
	m.Write("own/"+name+".py", source+"\ndef note(*words):\n    with open('@/notes', 'a') as notes:\n        print(*words, file=notes)\n")
}
