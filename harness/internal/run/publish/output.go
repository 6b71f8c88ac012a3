package publish

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const notYetKnown = "the play had not ended, so its pillar was not known"

// Unnamed creates a file that no other process can come upon, and that is gone when this one is.
// It is on dir's file system if that allows it.
func Unnamed(dir string) (*os.File, error) {
	if file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	file, err := os.CreateTemp("", "saltsim-record-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// Output is a play's folder. A value can turn up before it is known to be pillar, so while a site that may have pillar
// is up, the record there is a draft from which all that might be a value is withheld. Finish replaces it.
type Output struct {
	path string
	file *os.File

	mu     sync.Mutex
	header record.Header
	writer *record.Writer
	draft  redaction
	// stale is set once the draft differs from what Finish would write, even if there turns out to be no pillar.
	stale bool
}

// Begin starts the draft of a record.
func Begin(path string, play Play) (*Output, error) {
	o := &Output{path: path, draft: draftOf(play)}
	var err error
	if o.header, err = o.draft.header(); err != nil {
		return nil, err
	}
	o.stale = o.draft.withheld != ""
	o.header.Redaction.Draft = o.stale
	if o.file, err = os.Create(path); err != nil {
		return nil, err
	}
	if o.writer, err = record.NewWriter(o.file, o.header); err != nil {
		return nil, errors.Join(err, o.file.Close())
	}
	return o, nil
}

func draftOf(play Play) redaction {
	s := surveyOf(play)
	if s.mayHavePillar() {
		return s.redaction(nil, notYetKnown)
	}
	return s.redaction(nil, "")
}

// Describe takes the text of a scenario that has grown.
func (o *Output) Describe(source string, of *scenario.Scenario) {
	draft := draftOf(o.playOf(source, of))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.draft, o.stale = draft, true
}

func (o *Output) survey() survey {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.draft.survey
}

func (o *Output) playOf(source string, of *scenario.Scenario) Play {
	play := o.survey().Play
	play.Header.Source, play.Scenario = source, of
	return play
}

// Add appends an entry to the draft.
func (o *Output) Add(entry record.Entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	clean := o.draft.entry(entry)
	o.stale = o.stale || clean.Operation != nil && record.HasMask(string(clean.Operation.Result))
	o.writer.Write(clean)
}

// KeepVerdicts adds to the draft what the checks on a step's results make of the real ones, and any error so far, in
// case saltsim is killed.
func (o *Output) KeepVerdicts(real *record.Record, step *scenario.Step) {
	// Judging takes time from the site, which a long record's would show in.
	const mostEntries = 20_000
	s := o.survey()
	var names []string
	for _, c := range s.Scenario.Checks {
		if check.ReadsResults(c) && slices.ContainsFunc(step.Flatten(), func(inner *scenario.Step) bool { return inner.Name == c.Step() }) {
			names = append(names, c.Name)
		}
	}
	if !o.header.Redaction.Draft || real.Entries.End() > mostEntries {
		return
	}
	outcome, _ := catalog.Judge(&record.Record{Header: s.Header, Entries: real.Entries}) // Without verdicts the draft is inconclusive.
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range outcome.Checks {
		if slices.Contains(names, c.Name) && c.Verdict != result.Inconclusive || c.Name == check.NoErrors && c.Verdict == result.Fail {
			o.writer.Write(o.draft.verdict(c, real.Entries))
		}
	}
}

// Finish writes the logs and the record, and returns that. It can be read for as long as anything refers to it.
func (o *Output) Finish(real *record.Record, found pillar.Findings, logs map[string]string) (*record.Record, error) {
	r := o.survey().knowing(found, real.Entries)
	published, err := &record.Record{Header: o.header, Entries: o.writer.Entries()}, o.writer.Err()
	if o.stale || !r.hidesNoPillar() {
		published, err = o.replace(r, real)
	}
	for _, node := range slices.Sorted(maps.Keys(logs)) {
		err = errors.Join(err, os.WriteFile(filepath.Join(filepath.Dir(o.path), node+".log"), []byte(r.Log(logs[node])), 0o644))
	}
	return published, err
}

func (o *Output) replace(r redaction, real *record.Record) (*record.Record, error) {
	file, err := os.Create(o.path + ".new")
	if err != nil {
		return nil, err
	}
	published, err := r.write(file, real)
	if err != nil {
		return published, errors.Join(err, os.Remove(file.Name()))
	}
	return published, errors.Join(os.Rename(file.Name(), o.path), o.Close())
}

// Close is for a play that is given up without Finish.
func (o *Output) Close() error { return o.file.Close() }

// Copy gives a clean record of a play that goes on, under the text of a scenario that may have more checks.
func (o *Output) Copy(real *record.Record, found pillar.Findings, source string, of *scenario.Scenario) (*record.Record, error) {
	return surveyOf(o.playOf(source, of)).knowing(found, real.Entries).copyOf(real)
}

func (r redaction) copyOf(real *record.Record) (*record.Record, error) {
	if r.hidesNoPillar() {
		return &record.Record{Header: r.survey.Header, Entries: real.Entries}, nil
	}
	file, err := Unnamed(os.TempDir())
	if err != nil {
		return nil, err
	}
	return r.write(file, real)
}

// Error returns an error with a clean text, for which errors.Is still holds.
func (o *Output) Error(err error, real *record.Record, found pillar.Findings) error {
	text := o.survey().knowing(found, real.Entries).Text(err.Error())
	if text == err.Error() {
		return err
	}
	return cleanError{text, func(target error) bool { return errors.Is(err, target) }}
}

// cleanError has its cause in a function, where a test framework that prints an error's fields does not look.
type cleanError struct {
	text string
	is   func(error) bool
}

func (e cleanError) Error() string { return e.text }

func (e cleanError) Is(target error) bool { return e.is(target) }
