package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	neverStarted = "the run ended before it"
	wasCutShort  = "saltsim was killed, or is still running"
)

// judgeSaved judges a run's folder, any folder below it, or one record.
func judgeSaved(name string) (*savedRun, result.Run, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, result.Run{}, err
	}
	saved := newSavedRun(name)
	if !info.IsDir() {
		saved.dir = filepath.Dir(name)
		if !slices.Contains(append([]string{manifestFile}, renderings...), info.Name()) {
			run, err := saved.judgeEach([]string{info.Name()}, result.Run{})
			return saved, run, err
		}
	}
	// What the records do not hold comes from the earlier results, if the run got as far as writing them.
	var earlier result.Run
	if readJSON(filepath.Join(saved.dir, resultFile), &earlier) != nil || earlier.Format != result.Format {
		earlier = result.Run{}
	}
	var run result.Run
	switch manifest, manifestErr := readManifest(saved.dir); {
	case manifestErr == nil:
		run, err = saved.judgeManifest(manifest, earlier)
	case errors.Is(manifestErr, fs.ErrNotExist):
		run, err = saved.judgeEach(saved.findRecords(), earlier)
	default:
		err = manifestErr
	}
	return saved, run, err
}

func (s *savedRun) findRecords() []string {
	var folders []string
	_ = fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == record.FileName {
			folders = append(folders, filepath.Dir(name))
		}
		return nil // A folder that cannot be read holds no record for us.
	})
	return folders
}

// judgeEach is for records without a manifest. Those of one scenario on several transports make one outcome.
func (s *savedRun) judgeEach(folders []string, earlier result.Run) (result.Run, error) {
	if len(folders) == 0 {
		return result.Run{}, fmt.Errorf("%s holds no run of saltsim: there is no %s below it", s.dir, record.FileName)
	}
	run := result.Run{Command: earlier.Command, Problem: earlier.Problem}
	manifest, below := manifestAbove(s.dir)
	var verdicts []result.Verdict
	for _, folder := range folders {
		outcome, err := s.judge(folder)
		if err != nil {
			return run, err
		}
		if verdicts = append(verdicts, outcome.Verdict); s.plays[folder].CutShort {
			run.Problem = cmp.Or(run.Problem, wasCutShort)
		}
		outcome.Command = manifest.commandFor(filepath.Join(below, folder))
		if i := slices.IndexFunc(earlier.Scenarios, func(e result.Scenario) bool { return slices.Contains(e.Records, folder) }); i >= 0 {
			outcome.Command, outcome.Variant = earlier.Scenarios[i].Command, earlier.Scenarios[i].Variant
		}
		parent := filepath.Dir(folder)
		if last := len(run.Scenarios) - 1; last >= 0 && run.Scenarios[last].Name == outcome.Name && filepath.Dir(run.Scenarios[last].Records[0]) == parent {
			run.Scenarios[last] = combine.Transports([]result.Scenario{run.Scenarios[last], outcome})
			continue
		}
		if variant := filepath.Base(parent); outcome.Variant == "" && variant != outcome.Name && variant != "." && len(folders) > 1 {
			outcome.Variant = variant
		}
		run.Scenarios = append(run.Scenarios, outcome)
	}
	if run.Problem != "" {
		verdicts = append(verdicts, result.Inconclusive)
	}
	run.Verdict = result.Worst(verdicts...)
	return run, nil
}

func (s *savedRun) judge(folder string) (result.Scenario, error) {
	r, err := s.read(folder)
	if err != nil {
		return result.Scenario{}, err
	}
	outcome, err := catalog.Judge(r.Record)
	if err != nil {
		return outcome, fmt.Errorf("%s: %w", filepath.Join(s.dir, folder), err)
	}
	s.keep(folder, r, outcome.Load)
	return outcome.From(folder), nil
}

func (s *savedRun) judgeManifest(manifest Manifest, earlier result.Run) (result.Run, error) {
	run := result.Run{Command: manifest.Command, Problem: earlier.Problem}
	if earlier.Format == 0 {
		run.Problem = wasCutShort
	}
	var verdicts []result.Verdict
	for _, row := range manifest.Rows {
		skipped := result.Scenario{Name: row.Name, Target: row.Target, Verdict: result.Skip, Reason: neverStarted}
		if i := slices.IndexFunc(earlier.Scenarios, func(e result.Scenario) bool { return e.Name == row.Name && e.Variant == row.Variant }); i >= 0 {
			if earlier.Scenarios[i].Verdict == result.Skip {
				skipped = earlier.Scenarios[i]
			} else if missing := s.missingOf(earlier.Scenarios[i].Records); missing != "" {
				return run, fmt.Errorf("%s cannot be judged again: its record %s is gone", row.Name, missing)
			}
		}
		outcome, err := s.judgeRow(row, skipped)
		if err != nil {
			return run, err
		}
		outcome.Variant, outcome.Command = row.Variant, row.Command
		run.Scenarios, verdicts = append(run.Scenarios, outcome), append(verdicts, outcome.Verdict)
		if outcome.Verdict == result.Skip && row.Required {
			verdicts = append(verdicts, result.Inconclusive)
		}
	}
	if run.Problem != "" || earlier.Verdict == result.Inconclusive && slices.Contains(verdicts, result.Skip) {
		verdicts = append(verdicts, result.Inconclusive)
	}
	run.Verdict = result.Worst(verdicts...)
	return run, nil
}

func (s *savedRun) missingOf(folders []string) string {
	for _, folder := range folders {
		name := filepath.Join(s.dir, folder, record.FileName)
		if _, err := os.Stat(name); err != nil {
			return name
		}
	}
	return ""
}

func (s *savedRun) judgeRow(row Row, skipped result.Scenario) (result.Scenario, error) {
	var proofs []combine.Proof
	var outcomes []result.Scenario
	for _, one := range row.Trials {
		outcome, err := s.judgeTrial(one, skipped)
		if err != nil {
			return outcome, err
		}
		proofs, outcomes = append(proofs, combine.Proof{Name: one.Proof, Fails: one.Fails}), append(outcomes, outcome)
	}
	switch {
	case len(proofs) == 0:
		return skipped, nil
	case proofs[0].Name == "":
		return outcomes[0], nil
	}
	return combine.Proofs(proofs, outcomes), nil
}

// judgeTrial doubts a trial that was played on only some of its transports.
func (s *savedRun) judgeTrial(trial Trial, skipped result.Scenario) (result.Scenario, error) {
	var parts []result.Scenario
	var unplayed []result.Check
	for _, folder := range trial.Folders {
		if !filepath.IsLocal(folder) {
			return skipped, fmt.Errorf("%s names the folder %q, which is not below it", filepath.Join(s.dir, manifestFile), folder)
		}
		switch outcome, err := s.judge(folder); {
		// A record may have been killed before its header was whole.
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			unplayed = append(unplayed, result.Check{
				Name: check.SiteCameUp, Verdict: result.Inconclusive, Message: neverStarted, Transport: filepath.Base(folder),
			})
		case err != nil:
			return skipped, err
		default:
			parts = append(parts, outcome)
		}
	}
	if len(parts) == 0 {
		return skipped, nil
	}
	whole := combine.Transports(parts)
	if len(unplayed) > 0 {
		whole.Verdict, whole.Checks = result.Worst(whole.Verdict, result.Inconclusive), append(whole.Checks, unplayed...)
	}
	return whole, nil
}
