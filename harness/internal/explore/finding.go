package explore

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/explore/schedule"
	"github.com/saltsim/saltsim/harness/internal/run/folder"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Finding is one bug.
type Finding struct {
	// Scenario and BugReport are paths below the output folder.
	Scenario  string `json:"scenario"`
	BugReport string `json:"bug_report"`
	Signature string `json:"signature"`
	Sentence  string `json:"sentence"`
	Steps     int    `json:"steps"`
	// Hits and Attempts count the replays, without the run that found it.
	Hits     int      `json:"hits"`
	Attempts int      `json:"attempts"`
	Target   string   `json:"target"`
	ShownOn  []string `json:"shown_on,omitempty"`
	AbsentOn []string `json:"absent_on,omitempty"`
	// AlsoMet has the signatures of other failures that its shrinking met. Their records are kept beside its own.
	AlsoMet []string `json:"also_met,omitempty"`

	outcome result.Scenario
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func nameOf(signature string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(signature), "-"), "-")
	return strings.TrimRight(name[:min(len(name), 90)], "-")
}

// Rate words how reliably it shows, and where.
func (f Finding) Rate() string {
	text := fmt.Sprintf("It showed in %d of %d replays on %s", f.Hits, f.Attempts, f.Target)
	if len(f.ShownOn) > 0 {
		text += ", and also on " + strings.Join(f.ShownOn, ", ")
	}
	if len(f.AbsentOn) > 0 {
		text += "; it is absent on " + strings.Join(f.AbsentOn, ", ")
	}
	return text + "."
}

func (h *hunt) sentence() string {
	var trouble []string
	for _, move := range h.best.Moves {
		if move.Purpose == schedule.Trouble {
			trouble = append(trouble, strings.Join(move.Kinds, " with "))
		}
	}
	when := "With nothing broken beforehand"
	if len(trouble) > 0 {
		when = "After " + strings.Join(trouble, ", then ")
	}
	what, _, _ := strings.Cut(h.best.broken.Message, "\n")
	return fmt.Sprintf("%s, on %s over %s: %s", when, h.best.Site.Topology, h.best.Site.Transport, what)
}

// save writes the scenario and the bug report. Their words come from the published record, so they hold no secret.
func (h *hunt) save() (Finding, error) {
	name := h.name
	if h.hits == 0 {
		name = fmt.Sprint("unconfirmed-", h.plays.Add(1), "-", name[:min(len(name), 70)])
	}
	f := Finding{
		Scenario: path.Join(folder.FindingsFolder, name+".yaml"), BugReport: path.Join(folder.FindingsFolder, name+".md"),
		Signature: h.best.signature, Sentence: h.sentence(), Hits: h.hits, Attempts: h.attempts, Target: h.best.outcome.Target,
		ShownOn: h.shownOn, AbsentOn: h.absentOn, AlsoMet: h.others, outcome: h.best.outcome,
	}
	entry, err := entryOf(h.best.Schedule, name, result.Shorten(f.Sentence, 300))
	if err != nil {
		return f, err
	}
	for _, step := range entry.AllSteps() {
		if !step.IsGroup {
			f.Steps++
		}
	}
	text := fmt.Sprintf("# Found by saltsim explore with seed %d. A correct Salt passes.\n# Signature: %s\n# %s\n%s",
		h.Seed, result.Plain(f.Signature), result.Plain(f.Rate()), entry.Source.Text)
	entry.Source.Path = filepath.Join(h.runner.Out, f.Scenario)
	f.outcome.Name, f.outcome.Command = name, h.runner.CommandFor(entry, h.best.target)
	report := result.BugReport{
		Title: f.Sentence, Facts: []string{"Salt " + f.outcome.Version, "Signature: " + f.Signature, f.Rate()},
		Evidence: cmp.Or(h.best.traceback, h.best.broken.Evidence), Scenario: text, Command: f.outcome.Command,
	}.Markdown()
	f.outcome.Checks = append(slices.Clone(f.outcome.Checks), result.Check{
		Name: "bug-report", Verdict: result.Fail, Message: f.Rate() + " This Markdown is ready to paste.", Evidence: report, Transport: h.best.Site.Transport,
	})
	return f, errors.Join(
		os.MkdirAll(filepath.Dir(entry.Source.Path), 0o755), os.WriteFile(entry.Source.Path, []byte(text), 0o644),
		os.WriteFile(filepath.Join(h.runner.Out, f.BugReport), []byte(report), 0o644),
	)
}
