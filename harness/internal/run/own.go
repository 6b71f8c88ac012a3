package run

import (
	"maps"
	"path"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/run/publish"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// ReadSite reads the user's site that the options name, if they name one, and says what saltsim makes of it.
func (o *Options) ReadSite(say func(format string, args ...any)) (err error) {
	if o.Site == "" {
		return nil
	}
	if o.own, err = own.Read(o.Site); err != nil {
		return err
	}
	if o.own.Roster, err = o.own.ReadRoster(o.Grains); err != nil {
		return err
	}
	for _, line := range o.own.Summary() {
		say("%s", line)
	}
	return nil
}

// onOwnSite gives a play the minions and the options of the user's site. It returns the scenario to play.
func (p *Play) onOwnSite(written *scenario.Scenario) (*scenario.Scenario, map[string][]fleet.Member, error) {
	cast, err := p.Own.Cast(p.Source.Text, p.Params, written)
	if err != nil {
		return nil, nil, err
	}
	p.Source = p.Source.WithText(cast.Text)
	loaded, err := p.load()
	if err != nil {
		return nil, nil, err
	}
	p.Own.Furnish(loaded, cast, p.Source.Dir == "")
	return loaded, cast.Virtual, nil
}

// gapNotices tell the record what the site lacks. A built-in scenario brings what it judges, but for a load test.
func (p Play) gapNotices(loaded *scenario.Scenario) (entries []record.Entry) {
	rests := len(plan.StepsOf(loaded)) > 0 || p.Source.Dir != "" && !placement.OnlyLooksUp(loaded)
	for _, gap := range p.Own.Gaps {
		entries = append(entries, record.Entry{Notice: &record.Notice{Node: "site", Text: gap.String(), Incomplete: rests && gap.Starves()}})
	}
	return entries
}

// surveyed is what the redaction has to know of the user's site.
func surveyed(s *own.Site, play publish.Play) publish.Play {
	play.Trees = maps.Clone(play.Trees)
	if play.Trees == nil {
		play.Trees = map[string]scenario.File{}
	}
	for tree, texts := range map[string]map[string]string{"salt": s.States, "pillar": s.Pillar} {
		for name, text := range texts {
			play.Trees[path.Join(tree, name)] = scenario.File{Content: text}
		}
	}
	for _, options := range []*value.Map{s.Master.Options, s.Minion.Options} {
		// Each site has roots, and their files say whether it has a pillar.
		options = options.Clone()
		options.Delete("pillar_roots")
		play.Options += saltyaml.Dump(options)
	}
	play.Secrets = s.Secrets
	for _, gap := range s.Gaps {
		play.Public = append(play.Public, gap.String())
	}
	return play
}
