package check

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
)

func (j judge) end(name string) *record.Step {
	for _, entry := range j.entries.Of(record.Steps) {
		if entry.Step.Name == name && entry.Step.End {
			return entry.Step
		}
	}
	return nil
}

// span returns the positions of a step's first beginning and last end, or ok = false.
func (j judge) span(name string) (begin, end int, ok bool) {
	begin = -1
	for i, entry := range j.entries.Of(record.Steps) {
		if entry.Step.Name == name && begin < 0 {
			begin = i
		}
		if entry.Step.Name == name && entry.Step.End {
			end = i
		}
	}
	return begin, end, begin >= 0 && end > begin
}

// lastWork is the position from which on the site was left idle and then shut down.
func (j judge) lastWork() (position int, settled bool) {
	position = j.entries.End()
	for i, entry := range j.entries.Backward(record.Probes) {
		switch entry.Sample.Purpose {
		case record.Final:
			return position, true
		case record.Idle:
			position = i
		}
	}
	return j.entries.End(), false
}

// samples returns those of one node and purpose, which is not Periodic.
func (j judge) samples(node string, purpose record.Purpose) (found []*record.Sample) {
	for s := range samplesOf(j.entries, record.Probes, node) {
		// A site that is driven from Go may come to rest several times, and only the last counts.
		if s.Purpose == record.Final && (purpose == record.Final || purpose == record.Idle) {
			found = nil
		}
		if s.Purpose == purpose {
			found = append(found, s)
		}
	}
	return found
}

func samplesOf(entries record.Entries, kinds record.Kinds, node string) iter.Seq[*record.Sample] {
	return func(yield func(*record.Sample) bool) {
		for _, entry := range entries.Of(kinds) {
			if entry.Sample.Node == node && !yield(entry.Sample) {
				return
			}
		}
	}
}

// command is an operation with its place in the record.
type command struct {
	*record.Operation
	position int
	ended    time.Duration
}

// commands goes through those of a step and of the steps inside it.
func (j judge) commands(step string) iter.Seq[command] {
	steps := j.within(step)
	return func(yield func(command) bool) {
		for position, entry := range j.entries.Of(record.Operations) {
			if steps[entry.Operation.Step] && !yield(command{entry.Operation, position, entry.At}) {
				return
			}
		}
	}
}

// daemons names the nodes that were started.
func (j judge) daemons() []string {
	var nodes []string
	for _, start := range j.starts() {
		if !slices.Contains(nodes, start.Node) {
			nodes = append(nodes, start.Node)
		}
	}
	return nodes
}

func (j judge) starts() []*record.Start {
	return pick(j.entries, func(e record.Entry) *record.Start { return e.Start })
}

// pick collects from the entries of which a run has few: the kind Others.
func pick[T any](entries record.Entries, part func(record.Entry) *T) []*T {
	var parts []*T
	for _, entry := range entries.Of(record.Others) {
		if p := part(entry); p != nil {
			parts = append(parts, p)
		}
	}
	return parts
}

// problem says why the run did not get to its end, or is "".
func (j judge) problem() string {
	ends := pick(j.entries, func(e record.Entry) *record.End { return e.End })
	if len(ends) == 0 {
		return "the record was cut short"
	}
	return ends[0].Problem
}

func (j judge) exits() []*record.Exit {
	return pick(j.entries, func(e record.Entry) *record.Exit { return e.Exit })
}

func howItEnded(exit *record.Exit) string {
	if exit.Signal != "" {
		return "was killed by " + exit.Signal
	}
	return fmt.Sprintf("exited with %d", exit.Code)
}

func (j judge) gaps() []*record.Gap {
	return pick(j.entries, func(e record.Entry) *record.Gap { return e.Gap })
}
