package redact

import (
	"slices"

	"github.com/saltsim/saltsim/reports/x/result"
)

// Scenario returns the outcome with nothing secret in it.
func (s *Secrets) Scenario(outcome result.Scenario) result.Scenario {
	outcome.Reason, outcome.Command, outcome.Target = s.Text(outcome.Reason), s.Command(outcome.Command), s.Command(outcome.Target)
	outcome.Variant = s.Text(outcome.Variant)
	outcome.Checks = slices.Clone(outcome.Checks)
	for i, c := range outcome.Checks {
		outcome.Checks[i].Message, outcome.Checks[i].Evidence = s.Text(c.Message), s.Text(c.Evidence)
	}
	outcome.Warnings = s.each(outcome.Warnings)
	if outcome.Load != nil {
		outcome.Load = s.load(*outcome.Load)
	}
	return outcome
}

func (s *Secrets) each(texts []string) (clean []string) {
	for _, text := range texts {
		clean = append(clean, s.Text(text))
	}
	return clean
}

// load covers the command lines of a running deployment's processes, which are not saltsim's to choose.
func (s *Secrets) load(load result.Load) *result.Load {
	daemons := func(all []result.LoadDaemon) []result.LoadDaemon {
		all = slices.Clone(all)
		for i := range all {
			all[i].Processes = slices.Clone(all[i].Processes)
			for j, process := range all[i].Processes {
				all[i].Processes[j].Command = s.Text(process.Command)
			}
		}
		return all
	}
	load.Deployment, load.LeftOut, load.Daemons, load.Stages = s.Command(load.Deployment), s.each(load.LeftOut), daemons(load.Daemons), slices.Clone(load.Stages)
	for i, stage := range load.Stages {
		load.Stages[i].Daemons = daemons(stage.Daemons)
	}
	load.Complaints = slices.Clone(load.Complaints)
	for i, complaint := range load.Complaints {
		load.Complaints[i].Text = s.Text(complaint.Text)
	}
	if load.Capacity != nil {
		capacity := *load.Capacity
		capacity.Broke, capacity.Saturated, load.Capacity = s.each(capacity.Broke), s.Text(capacity.Saturated), &capacity
	}
	return &load
}

// Run returns the results with nothing secret in them.
func (s *Secrets) Run(run result.Run) result.Run {
	run.Command, run.Problem = s.Command(run.Command), s.Text(run.Problem)
	run.Scenarios = slices.Clone(run.Scenarios)
	for i, outcome := range run.Scenarios {
		run.Scenarios[i] = s.Scenario(outcome)
	}
	return run
}
