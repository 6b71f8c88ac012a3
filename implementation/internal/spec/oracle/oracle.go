// Package oracle compares saltgo with Python's own jinja2, PyYAML and fnmatch, on written and generated cases.
package oracle

import (
	"bytes"
	_ "embed" // the script and the library
	"encoding/json"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

var (
	//go:embed oracle.py
	script string
	//go:embed library.txt
	library string
)

// Table reads a file with one case a line, where ⏎ stands for a line break and # starts a comment.
func Table(path string) []string {
	content, err := os.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return lines(string(content))
}

func lines(content string) (cases []string) {
	for line := range strings.Lines(content) {
		if line = strings.TrimSuffix(line, "\n"); line != "" && !strings.HasPrefix(line, "# ") {
			cases = append(cases, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return cases
}

// Library holds the templates that the cases import.
var Library = sync.OnceValue(func() fixture.Files {
	all := fixture.Files{}
	for _, line := range lines(library) {
		name, content, _ := strings.Cut(line, " ")
		all[name] = content
	}
	return all
})

// Cases is how many cases to generate. SALTSIM_CASES sets it, for longer runs.
func Cases() int { return setting("SALTSIM_CASES", 1000) }

// setting reads a number from the environment.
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

// Outcome is what one case gave. Two failures agree, whatever their messages.
type Outcome struct {
	Text  string `json:"text"`
	Error string `json:"error"`
}

// OutcomeOf is the outcome of a call.
func OutcomeOf(text string, err error) Outcome {
	if err != nil {
		return Outcome{Error: err.Error()}
	}
	return Outcome{Text: text}
}

// Agrees reports whether both gave the same text, or both failed.
func (o Outcome) Agrees(other Outcome) bool {
	return o.Text == other.Text && (o.Error == "") == (other.Error == "")
}

// AskPython runs cases through oracle.py.
func AskPython(mode string, request any) []Outcome {
	GinkgoHelper()
	if python() == "" {
		Skip("needs Python with jinja2 and PyYAML (Debian: python3-jinja2, python3-yaml)")
	}
	input, err := json.Marshal(request)
	Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command(python(), "-c", script, mode)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), GinkgoWriter
	output, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred())
	var outcomes []Outcome
	Expect(json.Unmarshal(output, &outcomes)).To(Succeed())
	return outcomes
}

// ExpectAgreement compares every case, and returns how many gave text rather than an error.
func ExpectAgreement(cases []string, want []Outcome, run func(i int) Outcome) (succeeded int) {
	GinkgoHelper()
	Expect(want).To(HaveLen(len(cases)))
	var differences []string
	for i, source := range cases {
		got := run(i)
		if !got.Agrees(want[i]) || strings.Contains(got.Error, "internal error") {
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
