package cli

import (
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/stage"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/redact"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// savedRun reads the records below a folder, one at a time, and keeps what reports need of them.
type savedRun struct {
	dir     string
	secrets redact.Secrets
	plays   map[string]*timeline.Play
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
func (s *savedRun) read(name string) (*record.Record, error) {
	name = filepath.Join(s.dir, name)
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, engine.RecordFile)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	r, err := openRecord(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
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

// keep learns the secrets of a play before it takes any text from it.
func (s *savedRun) keep(folder string, r *record.Record, load *result.Load) {
	if s.plays == nil {
		s.plays = map[string]*timeline.Play{}
		plan, _ := planAbove(s.dir)
		trees, _ := stage.ReadTrees("", plan.Pillar) // On another machine the tree is not there.
		learnPillar(&s.secrets, trees)
	}
	played := learnSecrets(&s.secrets, r)
	play := timeline.Of(r, s.secrets.Text)
	if s.plays[folder], play.Folder = play, folder; played != nil {
		play.Summary, play.Issue, play.Subjects = played.Summary, played.Upstream.Issue, subjectsOf(played)
	}
	if load != nil {
		play.AddLoad(r, load)
	}
	files, _ := os.ReadDir(filepath.Join(s.dir, folder))
	for _, file := range files {
		if node, isLog := strings.CutSuffix(file.Name(), ".log"); isLog && file.Type().IsRegular() {
			log, _ := os.ReadFile(filepath.Join(s.dir, folder, file.Name()))
			play.AddLog(node, string(log), s.secrets.Text)
		}
	}
}

// learnSecrets takes in the pillar that a record's scenario serves and that its commands fetched.
// It returns the scenario, or nil if that does not parse.
func learnSecrets(secrets *redact.Secrets, r *record.Record) *scenario.Scenario {
	played, err := scenario.Parse(r.Header.Scenario, []byte(r.Header.Source), r.Header.Params)
	if err == nil {
		learnPillar(secrets, played.Files)
		for _, step := range played.AllSteps() {
			if secrets.AddPublic(step.Name); step.Write != nil {
				learnPillar(secrets, *step.Write)
			}
		}
	}
	secrets.Learn(r)
	return played
}

func learnPillar(secrets *redact.Secrets, files map[string]scenario.File) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch file := files[name]; {
		case !strings.HasPrefix(name, "pillar/") || path.Base(name) == "top.sls":
		case file.Text != nil:
			secrets.AddPillarFile(*file.Text)
		case file.YAML != nil:
			secrets.AddPillarFile(string(file.YAML.JSON()))
		}
	}
}

// withoutSecrets is for printing the outcome of a play as soon as it is judged. Trees are the files of --pillar.
func withoutSecrets(outcome result.Scenario, r *record.Record, trees map[string]scenario.File) result.Scenario {
	var secrets redact.Secrets
	learnPillar(&secrets, trees)
	learnSecrets(&secrets, r)
	return secrets.Scenario(outcome)
}
