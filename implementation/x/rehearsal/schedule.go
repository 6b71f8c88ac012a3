package rehearsal

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/execution/schedule"
	"github.com/saltsim/saltsim/implementation/value"
)

type (
	// Scheduler says when the entries of a minion's schedule are due.
	Scheduler = schedule.Scheduler
	// ScheduledJob is what one of them asks for.
	ScheduledJob = schedule.Job
)

// NewScheduler returns an empty scheduler, which calls run for each job that is due once it is served.
func NewScheduler(run func(context.Context, ScheduledJob)) *Scheduler { return schedule.New(run) }

// Whens returns the named times that a schedule may use.
func Whens(minion Minion) *value.Map { return schedule.Whens(minion.Grains, minion.Pillar) }
