package scenario

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Call is the function that a command calls. It is zero if that cannot be told.
type Call struct {
	Function string
	// Target and TargetType are set if it publishes a job, and Minion if it runs on one by itself.
	Target, TargetType string
	Minion             string
	// IsAsync is set if the result is only the id of a job.
	IsAsync bool
	// PingsFirst is set if it may ask who is there, and then publish the job to lists of those.
	PingsFirst bool
	// ShowsErrors is set if its status tells of a return code.
	ShowsErrors bool
}

// TargetsMinions reports whether the command publishes a job itself.
func (c Call) TargetsMinions() bool { return c.Target != "" }

// AnswersByMinion reports whether its results map minions to their answers.
func (c Call) AnswersByMinion() bool { return c.TargetsMinions() && !c.IsAsync }

// failsOnlyOnBus reports whether it waits for jobs whose errors may show in their events alone: those of a request to
// salt-api, and those inside an orchestration.
func (c Call) failsOnlyOnBus() bool {
	if c.TargetsMinions() {
		return !c.IsAsync && !c.ShowsErrors
	}
	return !c.IsAsync && c.Minion == "" && answer.RunsStates(c.Function)
}

// Addresses reports whether an event announces a job for the whole target: the command's own, or the ping before its
// batches.
func (c Call) Addresses(job *record.Event) bool {
	if !c.TargetsMinions() || !job.IsPublish() || job.Function != c.Function && (job.Function != "test.ping" || !c.PingsFirst) {
		return false
	}
	switch {
	case c.TargetType == "nodegroup":
		return true // The tool publishes what the group stands for.
	case c.TargetType == "list" && job.Target == "":
		listed := strings.Split(c.Target, ",")
		return !slices.ContainsFunc(job.Expected, func(id string) bool { return !slices.Contains(listed, id) })
	}
	return job.Target == c.Target
}

// Publishes reports whether an event announces a job that may be one of the command's own.
func (c Call) Publishes(job *record.Event) bool {
	return c.Addresses(job) || c.PingsFirst && job.IsPublish() && job.Function == c.Function && job.Target == ""
}

// Returns reports whether an event is the return that a command on a minion sends of its own accord.
func (c Call) Returns(event *record.Event) bool {
	return c.Minion != "" && event.IsReturn() && event.Minion == c.Minion && event.Function == c.Function
}
