// Package record is the stored account of one run of one scenario. Checks read nothing else.
//
// On disk a record is JSON lines: a [Header], then one [Entry] per line, in the order in which the harness learned
// of them. The file format is stable; this Go API, like everything under x, may change in any release.
package record

import (
	"encoding/json"
	"strings"
	"time"
)

// Format is the version of the file format that this release writes.
const Format = 1

// FileName is that of the record in a play's folder.
const FileName = "record.jsonl"

// Record is a whole run.
type Record struct {
	Header  Header
	Entries Entries
}

// Header says what was run, in enough detail to judge it again.
type Header struct {
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	// Source is the scenario file, and Params the parameters that were changed from its defaults.
	Source    string            `json:"source"`
	Params    map[string]string `json:"params,omitempty"`
	Target    string            `json:"target"`
	Runtime   string            `json:"runtime"`
	Transport string            `json:"transport"`
	Defect    string            `json:"defect,omitempty"`
	Seed      uint64            `json:"seed"`
	Started   time.Time         `json:"started"`
	Redaction *Redaction        `json:"redaction,omitempty"`
}

// Entry is one thing that happened. Exactly one of its pointers is set.
type Entry struct {
	// At is the time since the run started. Like every duration here, it is stored in nanoseconds.
	At time.Duration `json:"at"`

	Start       *Start       `json:"start,omitempty"`
	Ready       *Ready       `json:"ready,omitempty"`
	Exit        *Exit        `json:"exit,omitempty"`
	Stop        *Stop        `json:"stop,omitempty"`
	Sample      *Sample      `json:"sample,omitempty"`
	Event       *Event       `json:"event,omitempty"`
	Ack         *Ack         `json:"ack,omitempty"`
	Step        *Step        `json:"step,omitempty"`
	Operation   *Operation   `json:"operation,omitempty"`
	Fault       *Fault       `json:"fault,omitempty"`
	Abandoned   *Abandoned   `json:"abandoned,omitempty"`
	Excuse      *Excuse      `json:"excuse,omitempty"`
	Watch       *Watch       `json:"watch,omitempty"`
	LogMatches  *LogMatches  `json:"mention,omitempty"`
	Notice      *Notice      `json:"notice,omitempty"`
	Stall       *Stall       `json:"stall,omitempty"`
	Connects    *Connects    `json:"connects,omitempty"`
	Load        *Load        `json:"load,omitempty"`
	Calibration *Calibration `json:"calibration,omitempty"`
	Gap         *Gap         `json:"gap,omitempty"`
	Verdict     *Verdict     `json:"verdict,omitempty"`
	End         *End         `json:"end,omitempty"`
}

// Start is the launch of a daemon.
type Start struct {
	Node    string `json:"node"`
	Version string `json:"version,omitempty"`
	Role    string `json:"role,omitempty"`
	// Above lists the masters to which a master's syndics pass its returns, directly or not.
	Above []string `json:"above,omitempty"`
	// StandsInFor names the fleet whose place a real minion takes, on a master too old for virtual ones.
	StandsInFor string `json:"stands_in_for,omitempty"`
	// ResendAfter is the least time for which a minion or syndic awaits the acknowledgement of a return.
	ResendAfter time.Duration `json:"resend_after,omitempty"`
}

// Ready is a minion, real or virtual, that has signed in and announced itself.
type Ready struct {
	Node    string `json:"node"`
	Minion  string `json:"minion"`
	Virtual bool   `json:"virtual,omitempty"`
}

// Exit is the end of a daemon's main process.
type Exit struct {
	Node   string `json:"node"`
	Code   int    `json:"code"`
	Signal string `json:"signal,omitempty"`
	// Asked is set when the harness had told the daemon to stop.
	Asked bool `json:"asked,omitempty"`
	// Killed is set when the harness did so with SIGKILL.
	Killed bool `json:"killed,omitempty"`
	// AtStart is set when it ended by itself, after a start that was allowed to fail. Asked is then set too.
	AtStart bool   `json:"at_start,omitempty"`
	Log     string `json:"log,omitempty"`
}

// Stop is the outcome of sending a daemon SIGTERM.
type Stop struct {
	Node string `json:"node"`
	// Ignored is set when the main process had to be killed.
	Ignored bool `json:"ignored,omitempty"`
	// Left are the processes that were still there, and were then killed.
	Left []Process `json:"left,omitempty"`
}

// Event is a message on a master's event bus. Its data is not kept, since it may hold pillar or keys.
type Event struct {
	// Node is the master, and is empty for the one that started first.
	Node     string `json:"node,omitempty"`
	Tag      string `json:"tag"`
	JID      string `json:"jid,omitempty"`
	Minion   string `json:"minion,omitempty"`
	Function string `json:"function,omitempty"`
	// Target is a new job's, unless that is a list. Expected lists the minions that the job is for.
	Target   string   `json:"target,omitempty"`
	Expected []string `json:"expected,omitempty"`
	// Failure says what went wrong, in the return of a minion, a runner or a wheel function that reports an error.
	Failure string `json:"failure,omitempty"`
	// Sender is the id in its data, if a check has asked for that.
	Sender string `json:"sender,omitempty"`
	// Matches names the steps and checks whose pattern the data matched.
	Matches []string `json:"matches,omitempty"`
}

// MarkerTag starts the tags of the events that the harness fires to learn that it has seen all earlier ones.
const MarkerTag = "saltsim/marker/"

// IsMarker reports whether the event is one of those.
func (e *Event) IsMarker() bool { return strings.Contains(e.Tag, MarkerTag) }

// IsPublish reports whether the event announces a new job.
func (e *Event) IsPublish() bool { return e.JID != "" && e.Tag == "salt/job/"+e.JID+"/new" }

// IsReturn reports whether the event is a minion's return.
func (e *Event) IsReturn() bool {
	jid, minion, isReturn := ReturnOf(e.Tag)
	return isReturn && jid == e.JID && minion == e.Minion
}

// ReturnOf reads the tag of a minion's return, salt/job/JID/ret/ID.
func ReturnOf(tag string) (jid, minion string, isReturn bool) {
	rest, isJob := strings.CutPrefix(tag, "salt/job/")
	jid, minion, isReturn = strings.Cut(rest, "/ret/")
	return jid, minion, isJob && isReturn && jid != ""
}

// IsRunnerEnd reports whether the event is the return of a runner or a wheel function.
func (e *Event) IsRunnerEnd() bool {
	return e.JID != "" && (e.Tag == "salt/run/"+e.JID+"/ret" || e.Tag == "salt/wheel/"+e.JID+"/ret")
}

// Ack is a return of a flood that the master acknowledged.
type Ack struct {
	JID    string `json:"jid"`
	Minion string `json:"minion"`
}

// Step marks the beginning or the end of a step.
type Step struct {
	Name string `json:"name"`
	End  bool   `json:"end,omitempty"`
	// Done counts the step's operations: commands run, returns acknowledged or events seen.
	Done int `json:"done,omitempty"`
	// Exact is set if every event that was fired before this point is recorded before it.
	Exact bool `json:"exact,omitempty"`
}

// Operation is one command or API request.
type Operation struct {
	Step    string `json:"step"`
	Command string `json:"command"`
	// Status is the exit code, or the HTTP status.
	Status int `json:"status"`
	// Result is the answer, taken out of the tool's own wrapping. It is absent if there was none.
	Result json.RawMessage `json:"result,omitempty"`
	// Repeated lists the minions for which the tool printed more than one answer. Result has the first.
	Repeated []string `json:"repeated,omitempty"`
	// Output is the end of whatever else the tool printed.
	Output   string        `json:"output,omitempty"`
	TimedOut bool          `json:"timed_out,omitempty"`
	Took     time.Duration `json:"took"`
	// CPU is what a program used, with the children that it waited for. Memory is the most that one of them had resident.
	CPU    time.Duration `json:"cpu,omitempty"`
	Memory uint64        `json:"memory,omitempty"`
}

// Fault marks the beginning or the end of a fault.
type Fault struct {
	Step  string   `json:"step"`
	Kind  string   `json:"kind"`
	Nodes []string `json:"nodes,omitempty"`
	End   bool     `json:"end,omitempty"`
	// Fired, at the end, says that the fault was seen to take effect.
	Fired bool `json:"fired,omitempty"`
}

// Abandoned counts connections that a fault has left open and silent at a master's end, on purpose.
type Abandoned struct {
	Connections int `json:"connections"`
}

// Watch says which patterns the events are held against from here on, since their data is not kept. A record
// without one is from a release that noted neither these nor the Failure of events.
type Watch struct {
	// Patterns has a digest of each pattern, by the name under which events report it in Matches.
	Patterns map[string]string `json:"patterns,omitempty"`
}

// Notice is a line of a node's log that the user has to see.
type Notice struct {
	Node string `json:"node"`
	// Crash is set if an engine or a beacon failed. Any other notice is a warning.
	Crash bool `json:"crash,omitempty"`
	// Incomplete is set if minions got less pillar or fewer states than they should have.
	Incomplete bool `json:"incomplete,omitempty"`
	// Trace is set for a traceback: the daemon's role, the exception, and the innermost function of Salt's.
	Trace string `json:"trace,omitempty"`
	// Text is the line, and the traceback that followed it.
	Text string `json:"text"`
}

// LogMatches counts the lines of a log that a check looks for.
type LogMatches struct {
	Check string `json:"check"`
	// Pattern is a digest of the node and the expression.
	Pattern string `json:"pattern,omitempty"`
	Lines   int    `json:"lines"`
	// First is the part of the first such line that matched.
	First string `json:"first,omitempty"`
}

// Stall is a step that stopped making progress.
type Stall struct {
	Step  string        `json:"step"`
	Done  int           `json:"done"`
	Want  int           `json:"want"`
	Quiet time.Duration `json:"quiet"`
	// Ticks is set when the wait was measured in events of the step's clock rather than in time.
	Ticks int `json:"ticks,omitempty"`
	// Stacks holds goroutine stacks or the wait state of each thread, by node.
	Stacks map[string]string `json:"stacks,omitempty"`
}

// Connects counts the connections made to the master's event pull socket during a step.
type Connects struct {
	Step  string `json:"step"`
	Count int    `json:"count"`
}

// Gap is a failure to observe: from here on, the record may lack events or samples.
type Gap struct {
	Node   string `json:"node"`
	Reason string `json:"reason"`
	// OutOfSpace says that the node's host had no room for its files, which casts doubt on the whole run.
	OutOfSpace bool `json:"out_of_space,omitempty"`
}

// End closes the record. A record without one was cut short.
type End struct {
	// Problem says why the steps did not all run.
	Problem string `json:"problem,omitempty"`
}
