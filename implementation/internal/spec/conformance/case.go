// Package conformance runs cases whose expected values were recorded from Salt.
//
// A case is a txtar file in a testdata folder: a description, then sections that are taken in order.
// @WORK@ stands for the case's temporary folder, and @SITE@ for its master's.
//
//	needs                 Words: master (a master and a minion run), sandbox (private mounts, no network), slow, or a program.
//	                      saltgo marks a case that is written by hand, because saltgo differs there on purpose.
//	given PATH            A file to start with. salt/ and pillar/ are served, bin/ leads PATH, and
//	                      master.yaml and minion.yaml add to the daemons' options.
//	salt-call, salt-run   One run of the tool; the text is its arguments.
//	shell                 A script.
//	answer                What the run above returns, as JSON. A state run is cut down to key, result and changes.
//	output                What it prints.
//	mentions              A part of what it prints. With none of these three, it only has to succeed.
//	calls                 Execution functions, one a line, each with its answer indented below it. A line is a Jinja
//	                      expression, so filters can drop what differs between machines. One process makes them all.
//	runners, wheel        The same for these functions, with keyword arguments only.
//	left PATH             A file, or with a final slash a folder, under out/ at the end. Nothing else may be there.
//
// A section's name may go on, after commas, with "exit 1", "mode 0755", "link to TARGET", "no final newline" or
// "quoted", for text whose lines are Go strings.
package conformance

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// A testCase is the content of one file.
type testCase struct {
	path        string
	description []byte
	needs       []string
	given, left []file
	steps       []step
}

// A step is one process that a case starts.
type step struct {
	kind, text string
	want       *expectation // nil if it only has to succeed
	calls      []call       // for calls, runners and wheel
}

// An expectation is an answer, output or mentions section.
type expectation struct {
	kind, text string
	status     int
}

// A file is a given or left section.
type file struct{ path, mode, link, content string }

const plainMode = "0644"

func load(path string) (*testCase, error) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		return nil, err
	}
	c := &testCase{path: path, description: archive.Comment}
	for _, raw := range archive.Files {
		s, err := parseSection(raw)
		if err == nil {
			err = c.add(s)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: section %q: %w", path, raw.Name, err)
		}
	}
	if len(c.left) == 0 && !slices.ContainsFunc(c.steps, func(s step) bool { return s.want != nil || len(s.calls) > 0 }) {
		return nil, fmt.Errorf("%s expects nothing", path)
	}
	return c, nil
}

func (c *testCase) add(s section) error {
	switch s.kind {
	case "needs":
		c.needs = strings.Fields(s.text)
	case "given":
		c.given = append(c.given, s.file())
	case "left":
		c.left = append(c.left, s.file())
	case "salt-call", "salt-run", "shell":
		c.steps = append(c.steps, step{kind: s.kind, text: s.text})
	case "calls", "runners", "wheel":
		calls, err := parseCalls(s.text)
		c.steps = append(c.steps, step{kind: s.kind, calls: calls})
		return err
	case "answer", "output", "mentions":
		last := len(c.steps) - 1
		if last < 0 || c.steps[last].want != nil || c.steps[last].calls != nil {
			return errors.New("it must follow a salt-call, salt-run or shell section")
		}
		c.steps[last].want = &expectation{kind: s.kind, text: s.text, status: s.status}
	default:
		return errors.New("there is no such kind of section")
	}
	return nil
}

// save writes the case back to its file.
func (c *testCase) save() error {
	var sections []section
	if len(c.needs) > 0 {
		sections = append(sections, section{kind: "needs", text: strings.Join(c.needs, " ") + "\n"})
	}
	for _, f := range c.given {
		sections = append(sections, f.section("given"))
	}
	for _, s := range c.steps {
		sections = append(sections, section{kind: s.kind, text: s.text + formatCalls(s.calls)})
		if s.want != nil {
			sections = append(sections, section{kind: s.want.kind, text: s.want.text, status: s.want.status})
		}
	}
	for _, f := range c.left {
		sections = append(sections, f.section("left"))
	}
	archive := &txtar.Archive{Comment: c.description}
	for _, s := range sections {
		archive.Files = append(archive.Files, s.format())
	}
	return os.WriteFile(c.path, txtar.Format(archive), 0o644)
}
