package load

import (
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
)

// Status is a stage as it stands, for a live view.
type Status struct {
	Step          string
	Stage, Stages int
	SigningIn     bool
	// Recovering is set once the load has been taken off a level that broke.
	Recovering bool
	// Online minions are connected, of those Wanted.
	Online, Wanted    int
	Elapsed, Duration time.Duration
	Operations        []OperationStatus
	// Resent counts, by command, the requests that minions have sent again since the run began.
	Resent     map[string]int
	Thresholds []ThresholdStatus
	// These cover the last second. CPU is in cores.
	Daemons      []DaemonStatus
	GeneratorCPU float64
	Lag          time.Duration
}

// OperationStatus is an operation over the stage so far.
type OperationStatus struct {
	record.LoadQuantiles
	// Recent covers the last Window, and Total the whole run.
	Recent record.LoadQuantiles
	Window time.Duration
	Total  record.LoadCounts
	// InFlight starts have not ended, and the first of them was due Oldest ago.
	InFlight int
	Oldest   time.Duration
}

// PerSecond is the rate at which the operation has lately been answered.
func (o OperationStatus) PerSecond() float64 {
	return float64(o.Recent.Count-o.Recent.Failed) / max(o.Window, tickInterval).Seconds()
}

// ThresholdState is how a threshold would be judged if the run ended now.
type ThresholdState string

// The states.
const (
	Holding ThresholdState = "holding"
	// Overdue is a limit on latency that an operation in flight has passed already.
	Overdue   ThresholdState = "overdue"
	Broken    ThresholdState = "broken"
	Undecided ThresholdState = "undecided"
)

// ThresholdStates lists them.
var ThresholdStates = []ThresholdState{Holding, Overdue, Broken, Undecided}

// ThresholdStatus is one threshold as it stands.
type ThresholdStatus struct {
	Name  string
	State ThresholdState
	// Operation and Limit are set for a ceiling on latency.
	Operation string
	Limit     time.Duration
}

// DaemonStatus is what a daemon uses.
type DaemonStatus struct {
	Node        string
	CPU         float64
	Memory      uint64
	Descriptors int
}
