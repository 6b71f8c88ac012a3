package conformance

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

var record = flag.Bool("record", false, "rewrite the conformance cases with the answers of the Salt that SALTSIM_SALT names")

// Cases declares a spec for each file that the globs match. Its text is the file's path, less testdata/ and .txtar.
func Cases(globs ...string) bool {
	return Describe("The case", Label("conformance"), func() {
		paths, err := find(globs)
		It("has its cases", func() { Expect(err).NotTo(HaveOccurred()) })
		for _, path := range paths {
			It(strings.NewReplacer("testdata/", "", ".txtar", "").Replace(path), labelsOf(path), func() {
				c := must(load(must(filepath.Abs(path))))
				if *record {
					Expect(c.play(salttest.Real()).save()).To(Succeed())
				} else {
					c.compare(c.play(salttest.Go()))
				}
			})
		}
	})
}

// labelsOf marks a case that needs "slow". One that does not load fails in its own spec.
func labelsOf(path string) Labels {
	if c, err := load(path); err == nil && slices.Contains(c.needs, "slow") {
		return Label("slow")
	}
	return nil
}

func find(globs []string) (paths []string, err error) {
	for _, glob := range globs {
		matches, _ := filepath.Glob(glob)
		if len(matches) == 0 {
			return nil, fmt.Errorf("no case matches %s", glob)
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}

// play runs a case, and returns it with what happened in place of what it expects.
func (c *testCase) play(install salttest.Install) *testCase {
	w := newWorkspace(c, install)
	played := *c
	played.steps = slices.Clone(c.steps)
	for i, s := range c.steps {
		if s.calls != nil {
			played.steps[i].calls = w.playCalls(s)
		} else {
			played.steps[i].want = w.playCommand(s)
		}
	}
	played.left = w.left()
	return &played
}

func (w *workspace) playCommand(s step) *expectation {
	tool, words := "sh", []string{"-ec", s.text}
	if s.kind != "shell" {
		tool, words = s.kind, must(subprocess.SplitWords(s.text))
	}
	if s.want == nil {
		result := w.run(tool, words...)
		Expect(result.Status).To(BeZero(), "%s%s", result.Stdout, result.Stderr)
		return nil
	}
	if s.want.kind == "answer" || s.want.kind == "mentions" && tool != "sh" {
		words = append([]string{"--out=json"}, words...)
	}
	result := w.run(tool, words...)
	GinkgoWriter.Print(result.Stderr)
	got := &expectation{kind: s.want.kind, status: result.Status}
	switch s.want.kind {
	case "answer":
		got.text = readable(normalise(answerIn(tool, result), "result", "changes"), "") + "\n"
	case "output":
		got.text = withoutTimes(result.Stdout)
	default:
		Expect(result.Stdout + result.Stderr).To(ContainSubstring(strings.TrimSuffix(s.want.text, "\n")))
		got.text = s.want.text
	}
	return got
}

func (w *workspace) playCalls(s step) []call {
	w.write(file{path: "calls.sls", mode: plainMode, content: s.template()})
	render := []string{"slsutil.renderer", "@WORK@/calls.sls"}
	tool, words := "salt-call", []string{"--out=json"}
	if s.kind != "calls" {
		tool, words = "salt-run", append(words, "salt.cmd")
	} else if w.site != nil {
		tool, words = "salt", append(words, minionID)
	}
	result := w.run(tool, append(words, render...)...)
	answers, _ := answerIn(tool, result).([]any)
	Expect(answers).To(HaveLen(len(s.calls)), "%s%s", result.Stdout, result.Stderr)
	calls := slices.Clone(s.calls)
	for i, answer := range answers {
		calls[i].want = readable(normalise(answer, "result", "comment", "changes"), "") + "\n"
	}
	return calls
}

// answerIn reads a tool's JSON output, without the minion's name around it.
func answerIn(tool string, result salttest.Result) any {
	// salt-run may print progress events, as documents of their own, before the answer.
	last := strings.LastIndex(result.Stdout, "\n{\n") + 1
	parsed, err := value.ParseJSON([]byte(result.Stdout[last:]))
	Expect(err).NotTo(HaveOccurred(), "%s%s", result.Stdout, result.Stderr)
	if tool == "salt-run" {
		return parsed
	}
	answer, _ := pyval.Step(parsed, map[string]string{"salt-call": "local", "salt": minionID}[tool])
	return answer
}

// compare fails with every way in which a played case differs from this one.
func (c *testCase) compare(played *testCase) {
	var differences []string
	note := func(subject, want, got string) {
		if want != got {
			differences = append(differences, subject+"\n"+textedit.Diff(want+"\n", got+"\n"))
		}
	}
	for i, s := range c.steps {
		got := played.steps[i]
		for j, call := range s.calls {
			note(call.String(), canonical(call.want), canonical(got.calls[j].want))
		}
		if s.want != nil {
			note(s.kind+" "+s.text, s.want.comparable(), got.want.comparable())
		}
	}
	note("the files under out/", listing(c.left), listing(played.left))
	if len(differences) > 0 {
		Fail("Salt (-) and saltgo (+) differ in\n\n" + strings.Join(differences, "\n"))
	}
}

func (e *expectation) comparable() string {
	text := e.text
	if e.kind == "answer" {
		text = canonical(text)
	}
	return fmt.Sprintf("exit %d\n%s", e.status, text)
}

func listing(files []file) string {
	archive := &txtar.Archive{}
	for _, f := range slices.SortedFunc(slices.Values(files), func(a, b file) int { return strings.Compare(a.path, b.path) }) {
		archive.Files = append(archive.Files, f.section("left").format())
	}
	return string(txtar.Format(archive))
}
