// Package folder keeps the folder that --out names. It writes the results of a run there, and judges and merges runs
// that were saved.
package folder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/saltsim/saltsim/reports/x/compare"
	"github.com/saltsim/saltsim/reports/x/page"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

// What an output folder holds.
const (
	markerFile     = ".saltsim"
	resultFile     = "result.json"
	junitFile      = "junit.xml"
	summaryFile    = "summary.md"
	ReportFile     = "report.html"
	comparisonFile = "comparison.json"
	diffFile       = "diff.json"
	// acceptFile is a draft of the differences to accept.
	acceptFile  = "accept-draft.yaml"
	exploreFile = "explore.json"
	// FindingsFolder has the scenarios and the bug reports of an exploration.
	FindingsFolder = "findings"
	runsFolder     = "runs"
)

// renderings are the files that can be made again from the records.
var renderings = []string{resultFile, junitFile, summaryFile, ReportFile, comparisonFile, diffFile, acceptFile}

// WriteResults writes the verdicts in every format, with no secret in any. The records are read from dir.
func WriteResults(dir string, run result.Run) error {
	saved := newSavedRun(dir)
	saved.digest(run)
	run = saved.clean(run)
	return errors.Join(Judged{run, saved.plays}.Write(dir), completeManifest(dir, run))
}

// Play is where the record and the logs of one play go, below the folder.
func Play(scenario, variant, transport string) string {
	return path.Join(runsFolder, scenario, variant, transport)
}

// WriteComparison writes a comparison in every format.
func WriteComparison(dir string, c compare.Comparison) error {
	return errors.Join(
		replaceFile(dir, comparisonFile, c.WriteJSON),
		replaceFile(dir, summaryFile, c.WriteMarkdown),
		replaceFile(dir, ReportFile, func(out io.Writer) error { return page.WriteComparison(out, c) }),
	)
}

// WriteDiff writes a diff in every format, with a draft of the file that would accept it.
func WriteDiff(dir string, r sitediff.Report, draft []byte) error {
	return errors.Join(
		replaceFile(dir, diffFile, r.WriteJSON),
		replaceFile(dir, resultFile, r.AsRun().WriteJSON),
		replaceFile(dir, junitFile, r.AsRun().WriteJUnit),
		replaceFile(dir, summaryFile, r.WriteMarkdown),
		replaceFile(dir, ReportFile, func(out io.Writer) error { return page.WriteDiff(out, r) }),
		os.WriteFile(filepath.Join(dir, acceptFile), draft, 0o644),
	)
}

// WriteExploration writes explore.json.
func WriteExploration(dir string, report any) error {
	return replaceFile(dir, exploreFile, func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	})
}

// Write writes the verdicts in every format.
func (all Judged) Write(dir string) error {
	// One that cannot be written does not cost the others.
	return errors.Join(
		replaceFile(dir, resultFile, all.WriteJSON),
		replaceFile(dir, junitFile, all.WriteJUnit),
		replaceFile(dir, summaryFile, all.WriteMarkdown),
		replaceFile(dir, ReportFile, func(out io.Writer) error { return page.WriteRun(out, all.Run, all.Plays) }),
	)
}

// replaceFile leaves the old file or the new one, never a part of either.
func replaceFile(dir, name string, write func(io.Writer) error) error {
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	draft := filepath.Join(dir, fmt.Sprintf(".%s.%d", name, os.Getpid()))
	err := os.WriteFile(draft, text.Bytes(), 0o644)
	if err == nil {
		err = os.Rename(draft, filepath.Join(dir, name))
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
