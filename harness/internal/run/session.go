package run

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/run/publish"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Session is the engine's session together with the folder that it is published in.
type Session struct {
	*engine.Session
	output *publish.Output
	// found is the pillar as it was last learned, which is for good once the session is closed.
	found  pillar.Findings
	closed bool
}

// Open brings up a play's site. If that does not start, Problem says why; the error is for the harness's own faults.
// Unless there is an error, the caller must Close the session.
func Open(ctx context.Context, p Play) (*Session, error) {
	loaded, err := p.load()
	var members map[string][]fleet.Member
	if err == nil && p.Own != nil {
		loaded, members, err = p.onOwnSite(loaded)
	}
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(p.Dir, 0o755); err != nil {
		return nil, err
	}
	header := record.Header{
		Scenario: loaded.Name, Source: string(p.Source.Text), Params: p.Params, Target: placement.Title(p.Master, p.Named),
		Runtime: p.Runtime.Name(), Transport: p.Transport, Defect: p.Master.Defect, Seed: p.Seed, Started: time.Now(),
	}
	// The file is closed when nothing refers to the record any more, since a record is read after its session.
	file, err := publish.Unnamed(p.Dir)
	if err != nil {
		return nil, err
	}
	j, err := journal.New(file, header)
	if err != nil {
		return nil, err
	}
	described := publish.Play{Header: header, Scenario: loaded, Trees: p.Files}
	if p.Own != nil {
		described = surveyed(p.Own, described)
	}
	output, err := publish.Begin(filepath.Join(p.Dir, record.FileName), described)
	if err != nil {
		return nil, err
	}
	j.Mirror(output.Add)
	if p.Own != nil {
		j.Add(p.gapNotices(loaded)...)
	}
	session, err := engine.Open(ctx, site.Spec{
		Scenario: loaded, Runtime: p.Runtime, Master: p.Master, Minions: p.Minions, Named: p.Named, Transport: p.Transport,
		Seed: p.Seed, Journal: j, Progress: p.Progress, Deployment: p.Deployment, Own: p.Own, Members: members,
	}, &p.Load)
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	return &Session{Session: session, output: output}, nil
}

func (p Play) load() (*scenario.Scenario, error) {
	loaded, err := p.Source.Load(p.Params)
	if err != nil {
		return nil, err
	}
	files := map[string]scenario.File{}
	maps.Copy(files, p.Files)
	maps.Copy(files, loaded.Files)
	loaded.Files = files
	if p.Foresee != nil {
		p.Foresee(&loaded.Needs)
	}
	return loaded, nil
}

// PlaySteps plays those of a scenario, unless the site did not start. It stops at the first that cannot be played.
func (s *Session) PlaySteps(ctx context.Context, of *scenario.Scenario) error {
	for i := 0; i < len(of.Steps) && s.Problem() == nil; i++ {
		if err := s.Step(ctx, of, &of.Steps[i]); err != nil {
			return err
		}
	}
	return nil
}

// Step plays one step of a scenario, which has the session's nodes but may have gained steps and needs.
func (s *Session) Step(ctx context.Context, of *scenario.Scenario, step *scenario.Step) error {
	err := s.Session.Step(ctx, of, step)
	s.output.KeepVerdicts(s.Record(), step)
	return err
}

// Describe gives the record the text of a scenario that has gained steps or checks, before they are played.
func (s *Session) Describe(source catalog.Source, of *scenario.Scenario) {
	s.output.Describe(string(source.Text), of)
}

// learn asks the hosts what they have seen of the pillar.
func (s *Session) learn() pillar.Findings {
	if !s.closed {
		s.found = s.Site.Pillar()
	}
	return s.found
}

// Clean returns an error whose text holds no pillar value.
func (s *Session) Clean(err error) error {
	if err == nil {
		return nil
	}
	return s.output.Error(err, s.Record(), s.learn())
}

// Judge gives the verdicts on the record so far, by a scenario that may have more checks. They hold no pillar value.
func (s *Session) Judge(source catalog.Source, of *scenario.Scenario) (result.Scenario, error) {
	soFar, err := s.output.Copy(s.Record(), s.learn(), string(source.Text), of)
	if err != nil {
		return result.Scenario{}, err
	}
	return catalog.Judge(soFar)
}

// Record returns the record so far, with the real values. Nothing of it may be printed or saved.
func (s *Session) Record() *record.Record {
	r, _ := s.Journal.Record() // Close reports it if the file is incomplete.
	return r
}

// Close shuts the site down, saves its logs, and completes and judges the record. What it returns holds no pillar value.
func (s *Session) Close(ctx context.Context) (outcome result.Scenario, published *record.Record, err error) {
	end := s.ShutDown(ctx)
	// The pillar is learned last, so that it has all that the logs and the record can quote.
	logs := s.Site.EndWatching()
	s.learn()
	s.closed = true
	awaitRemoval := s.Site.BeginClose()
	s.Journal.Add(record.Entry{End: end})
	whole, writeErr := s.Journal.Record()
	published, publishErr := s.output.Finish(whole, s.found, logs)
	if published != nil {
		outcome, err = catalog.Judge(published)
	}
	return outcome, published, s.Clean(errors.Join(awaitRemoval(), writeErr, publishErr, err))
}
