package catalog

import (
	"bytes"
	"io/fs"
	"testing"

	"github.com/saltsim/saltsim/scenarios"
	"github.com/saltsim/saltsim/sim/x/document"
)

// FuzzScenarioFile checks that each problem lies on a line of the file, that the verdict is the same on every reading,
// and that an accepted site has a master. It stops short of Load, which would open the files that a scenario names.
func FuzzScenarioFile(f *testing.F) {
	paths, _ := fs.Glob(scenarios.FS, "*.yaml")
	for _, path := range paths {
		text, err := fs.ReadFile(scenarios.FS, path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Add([]byte("format: 1\nname: s\nparams: {n: 2}\nnodes: {master: {}, minion: {}, fleet: {virtual: $n}}\n" +
		"steps: [{parallel: [&w {wait: {event: a}}, {<<: *w}]}, {flood: {returns: 2}}]\nchecks: [progress: {step: step-4}]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		problems, again := &document.Problems{}, &document.Problems{}
		s := Language.Read(text, nil, problems)
		if Language.Read(text, nil, again); len(again.List) != len(problems.List) {
			t.Fatalf("read twice, the file gave\n%v\nand\n%v", problems, again)
		}
		lines := 2
		for _, lineBreak := range []string{"\n", "\r", "\u0085", "\u2028", "\u2029"} {
			lines += bytes.Count(text, []byte(lineBreak))
		}
		for _, problem := range problems.List {
			if problem.Line < 1 || problem.Line > lines || problem.Message == "" {
				t.Fatalf("a problem that the author cannot find: %+v", problem)
			}
		}
		if len(problems.List) > 0 {
			return
		}
		if s == nil {
			t.Fatal("refused without a reason")
		}
		if _, found := s.Nodes[s.DefaultMaster()]; !found || s.Name == "" {
			t.Fatal("accepted a scenario without a master or a name")
		}
	})
}
