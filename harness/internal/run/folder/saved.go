package folder

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/run/publish"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/redact"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// savedRun reads the records below a folder, one at a time, and keeps what reports need of them.
type savedRun struct {
	dir      string
	secrets  redact.Secrets
	settings settings
	plays    map[string]*timeline.Play
}

func newSavedRun(dir string) *savedRun {
	return &savedRun{dir: dir, settings: settings{}, plays: map[string]*timeline.Play{}}
}

// savedRecord holds no pillar value. Its logs may, if an earlier release wrote them.
type savedRecord struct {
	*record.Record
	cleanLog func(string) string
}

// digest reads the records of a run that has been judged. One that cannot be read only goes without charts.
func (s *savedRun) digest(run result.Run) {
	for _, outcome := range run.Scenarios {
		for _, folder := range outcome.Records {
			if r, err := s.read(folder); err == nil {
				s.keep(folder, r, outcome.Load)
			}
		}
	}
}

// read takes the folder of a record, or the record's own file.
func (s *savedRun) read(name string) (saved savedRecord, err error) {
	name = filepath.Join(s.dir, name)
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, record.FileName)
	}
	file, err := os.Open(name)
	if err != nil {
		return saved, err
	}
	r, err := openRecord(file)
	if err == nil {
		manifest, _ := manifestAbove(s.dir)
		saved.Record, saved.cleanLog, err = publish.Earlier(r, manifest.Pillar != "")
	}
	if err != nil {
		return saved, fmt.Errorf("%s: %w", name, err)
	}
	return saved, nil
}

// openRecord leaves a plain file open for as long as anything refers to the record.
func openRecord(file *os.File) (*record.Record, error) {
	if !strings.HasSuffix(file.Name(), ".gz") {
		return record.Open(file)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return record.Read(text)
}

// keep takes a record that read has given.
func (s *savedRun) keep(folder string, r savedRecord, load *result.Load) {
	s.secrets.Named = append(s.secrets.Named, publish.Named(r.Header)...)
	s.settings.add(r.Header)
	play := timeline.Of(r.Record, s.secrets.Text)
	s.plays[folder], play.Folder = play, folder
	if played, err := catalog.Parse(r.Header.Scenario, []byte(r.Header.Source), r.Header.Params); err == nil {
		play.Summary, play.Issue, play.Subjects = played.Summary, played.Upstream.Issue, check.Charts(played)
	}
	if load != nil {
		play.AddLoad(r.Record, load)
	}
	files, _ := os.ReadDir(filepath.Join(s.dir, folder))
	for _, file := range files {
		if node, isLog := strings.CutSuffix(file.Name(), ".log"); isLog && file.Type().IsRegular() {
			log, _ := os.ReadFile(filepath.Join(s.dir, folder, file.Name()))
			play.AddLog(node, string(log), func(text string) string { return s.secrets.Text(r.cleanLog(text)) })
		}
	}
}

// clean returns the results with nothing secret in them.
func (s *savedRun) clean(run result.Run) result.Run {
	run.Command, run.Scenarios = s.settings.command(run.Command), slices.Clone(run.Scenarios)
	for i, outcome := range run.Scenarios {
		run.Scenarios[i].Command = s.settings.command(outcome.Command)
	}
	return s.secrets.Run(run)
}

// WithoutSecrets is for printing the outcome of a play as soon as it is judged.
func WithoutSecrets(outcome result.Scenario, r *record.Record) result.Scenario {
	secrets := redact.Secrets{Named: publish.Named(r.Header)}
	return secrets.Scenario(outcome)
}
