// This suite covers rendering as a whole: pyval, yamldoc, jinja, render, pillar and the slsutil module.
package render_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/value"
)

func TestRendering(t *testing.T) {
	slog.SetDefault(slog.New(slog.NewTextHandler(GinkgoWriter, nil)))
	RegisterFailHandler(Fail)
	RunSpecs(t, "Rendering")
}

// files is a tree of templates by path.
type files map[string]string

func (f files) Load(_ context.Context, path, _ string) ([]byte, error) {
	content, ok := f[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(content), nil
}

// written puts the files into a new folder.
func (f files) written() string {
	root := GinkgoT().TempDir()
	for name, content := range f {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(root, name), []byte(content), 0o755)).To(Succeed())
	}
	return root
}

func yamlMap(text string) *value.Map {
	GinkgoHelper()
	v, err := yamldoc.Load([]byte(text), "spec")
	Expect(err).NotTo(HaveOccurred())
	if v == nil {
		return value.NewMap()
	}
	return v.(*value.Map)
}

// table reads a file of testdata with one case a line, where ⏎ stands for a line break and # starts a comment.
func table(name string) []string {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		panic(err)
	}
	var cases []string
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSuffix(line, "\n"); line != "" && !strings.HasPrefix(line, "# ") {
			cases = append(cases, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return cases
}

// library holds the templates that the cases import.
var library = sync.OnceValue(func() files {
	all := files{}
	for _, line := range table("library.txt") {
		name, content, _ := strings.Cut(line, " ")
		all[name] = content
	}
	return all
})

// setting reads a number from the environment, for longer runs of the generated cases.
func setting(name string, fallback int) int {
	if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return n
	}
	return fallback
}

var python = sync.OnceValue(func() string {
	for _, candidate := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(candidate, "-c", "import jinja2; from yaml import CSafeDumper").Run() == nil {
			return candidate
		}
	}
	return ""
})

// outcome is what one case gave. Two failures agree, whatever their messages.
type outcome struct {
	Text  string `json:"text"`
	Error string `json:"error"`
}

func outcomeOf(text string, err error) outcome {
	if err != nil {
		return outcome{Error: err.Error()}
	}
	return outcome{Text: text}
}

func (o outcome) agrees(other outcome) bool {
	return o.Text == other.Text && (o.Error == "") == (other.Error == "")
}

// askPython runs cases through testdata/oracle.py.
func askPython(mode string, request any) []outcome {
	GinkgoHelper()
	if python() == "" {
		Skip("needs Python with jinja2 and PyYAML (Debian: python3-jinja2, python3-yaml)")
	}
	input, err := json.Marshal(request)
	Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command(python(), "testdata/oracle.py", mode)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), GinkgoWriter
	output, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred())
	var outcomes []outcome
	Expect(json.Unmarshal(output, &outcomes)).To(Succeed())
	return outcomes
}

// expectAgreement compares every case, and returns how many gave text rather than an error.
func expectAgreement(cases []string, want []outcome, run func(i int) outcome) (succeeded int) {
	GinkgoHelper()
	Expect(want).To(HaveLen(len(cases)))
	var differences []string
	for i, source := range cases {
		got := run(i)
		if !got.agrees(want[i]) || strings.Contains(got.Error, "internal error") {
			gotLine, _, _ := strings.Cut(got.Error, "\n")
			differences = append(differences, "case "+strconv.Quote(source)+
				"\n   want "+strconv.Quote(want[i].Text)+" "+want[i].Error+"\n   got  "+strconv.Quote(got.Text)+" "+gotLine)
		} else if got.Error == "" {
			succeeded++
		}
	}
	if len(differences) > 0 {
		Fail(strconv.Itoa(len(differences)) + " cases differ:\n" + strings.Join(differences[:min(len(differences), 60)], "\n"))
	}
	return succeeded
}
