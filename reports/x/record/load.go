package record

import "time"

// Load is what a load step saw. It holds sums, never single returns, so that a run of hours stays small.
// Exactly one of its pointers is set.
type Load struct {
	Step     string        `json:"step,omitempty"`
	Setup    *LoadSetup    `json:"setup,omitempty"`
	Interval *LoadInterval `json:"interval,omitempty"`
	Stage    *LoadStage    `json:"stage,omitempty"`
	Recovery *LoadRecovery `json:"recovery,omitempty"`
}

// LoadSetup is what the command line added to the plan. It comes once, before the steps.
type LoadSetup struct {
	// Deployment is the address of a master that saltsim did not start.
	Deployment string   `json:"deployment,omitempty"`
	Thresholds []string `json:"thresholds,omitempty"`
	// Search is what a search for capacity steps up, fleet or rate, and Levels how many steps it had.
	Search string `json:"search,omitempty"`
	Levels int    `json:"levels,omitempty"`
	// Cores is how many the generator's machine has.
	Cores int `json:"cores"`
	// Quota is how many of them saltsim's control group allows, and MasterQuota that of a running master. Zero is all.
	Quota       float64 `json:"quota,omitempty"`
	MasterQuota float64 `json:"master_quota,omitempty"`
	// Version is that of a running master, if it told.
	Version string `json:"version,omitempty"`
	// OpenFiles is the limit of the master's processes, if it is known.
	OpenFiles uint64 `json:"open_files,omitempty"`
}

// LoadInterval is the stretch since the interval before. Intervals last a second, and lengthen as a stage goes on.
// The daemons' samples at its end come just before it.
type LoadInterval struct {
	Length time.Duration `json:"length"`
	// Stage counts from 1. SigningIn is set while the stage still waits for its fleet.
	Stage     int  `json:"stage"`
	SigningIn bool `json:"signing_in,omitempty"`
	// Recovering is set after the last stage of a search, with the load taken off.
	Recovering bool `json:"recovering,omitempty"`
	// Resent is how many requests minions sent again.
	Resent int `json:"resent,omitempty"`
	// Online is how many minions were connected at the end.
	Online     int             `json:"online"`
	Operations []LoadQuantiles `json:"operations,omitempty"`
	// GeneratorCPU is the time that saltsim's own processes used, and Lag the longest that one was kept waiting.
	GeneratorCPU time.Duration `json:"generator_cpu"`
	Lag          time.Duration `json:"lag"`
	// MachineCPU is the time that all cores were busy, and FreeMemory the share still available at the end,
	// on the machine or under a control group's limit.
	MachineCPU time.Duration `json:"machine_cpu"`
	FreeMemory float64       `json:"free_memory"`
}

// LoadCounts counts one operation. For a job, each minion that it is for counts as one.
type LoadCounts struct {
	Name string `json:"name"`
	// Count is how many ended, and Failed how many of those got an error, or no answer in time.
	Count  int `json:"count"`
	Failed int `json:"failed,omitempty"`
	// Errors is how many of the answered reported an error, and Simulated how many of those a profile asked for.
	Errors    int `json:"errors,omitempty"`
	Simulated int `json:"simulated,omitempty"`
	// Dropped starts were due while too many were under way, or no minion was online.
	Dropped int `json:"dropped,omitempty"`
	// Skipped starts were missed by the generator itself.
	Skipped int `json:"skipped,omitempty"`
}

// LoadQuantiles is an operation over one interval.
type LoadQuantiles struct {
	LoadCounts
	P50 time.Duration `json:"p50"`
	P95 time.Duration `json:"p95"`
	P99 time.Duration `json:"p99"`
	Max time.Duration `json:"max"`
}

// LoadOperation is an operation over one stage.
type LoadOperation struct {
	LoadCounts
	// Histogram is an HdrHistogram of microseconds in its compressed base64 form. A failure counts as its timeout.
	Histogram string `json:"histogram"`
	// Failure is the reason for the first one, and Error the text of the first error that is not simulated.
	Failure string `json:"failure,omitempty"`
	Error   string `json:"error,omitempty"`
	// Complaints are the commonest texts of both kinds.
	Complaints []LoadComplaint `json:"complaints,omitempty"`
}

// LoadComplaint is the first of some texts that differ only in ids and times.
type LoadComplaint struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
}

// LoadRecovery follows the level at which a search ended.
type LoadRecovery struct {
	// Took counts from the start of the level's last operation: until the master was calm again, or until saltsim gave up.
	Recovered bool          `json:"recovered"`
	Took      time.Duration `json:"took"`
	// Symptom is what was last wrong with a master that did not recover, and Cut is set if the run was interrupted.
	Symptom string `json:"symptom,omitempty"`
	Cut     bool   `json:"cut,omitempty"`
}

// LoadStage closes a stage, or a level of a search.
type LoadStage struct {
	Number int `json:"number"`
	// Minions is the size of fleet that the stage asked for, and Joined the size that it reached.
	Minions int     `json:"minions"`
	Joined  int     `json:"joined"`
	Scale   float64 `json:"scale"`
	// SignedIn minions joined during the stage, which took SignIn.
	SignedIn int           `json:"signed_in,omitempty"`
	SignIn   time.Duration `json:"sign_in,omitempty"`
	// Duration is for how long operations were started.
	Duration time.Duration `json:"duration"`
	// Cut is set when the run was interrupted. Operations that were under way then are left out.
	Cut        bool            `json:"cut,omitempty"`
	Operations []LoadOperation `json:"operations,omitempty"`
	Returns    LoadReturns     `json:"returns"`
	// Resent counts, by command, the requests that minions sent again for want of an answer.
	Resent map[string]int `json:"resent,omitempty"`
	// Polled is how many times a minion was asked whether it still ran a job.
	Polled int `json:"polled,omitempty"`
	// Lacked counts, by function or beacon, what minions were asked for and cannot simulate.
	Lacked map[string]int `json:"lacked,omitempty"`
	// Example names the first job with a return that was not delivered exactly once.
	Example string `json:"example,omitempty"`
	// LeftOut says which operations could not be run, and why.
	LeftOut []string `json:"left_out,omitempty"`
	// Exhausted is the first error that showed the generator to have run out of descriptors, ports or memory.
	Exhausted string `json:"exhausted,omitempty"`
}

// LoadReturns puts each expected return into exactly one class, as things stood at its job's timeout.
type LoadReturns struct {
	Delivered int `json:"delivered"`
	// NeverReceived jobs did not reach the minion, and Unanswered ones were still running there.
	NeverReceived int `json:"never_received"`
	Unanswered    int `json:"unanswered"`
	Doubled       int `json:"doubled"`
	// Lost returns were sent and did not reach the publisher. The master had not acknowledged Unacknowledged of them.
	Lost           int `json:"lost"`
	Unacknowledged int `json:"unacknowledged"`
}

// Expected is the number of returns in all classes.
func (r LoadReturns) Expected() int {
	return r.Delivered + r.NeverReceived + r.Unanswered + r.Doubled + r.Lost
}

// Add counts more returns in.
func (r *LoadReturns) Add(more LoadReturns) {
	r.Delivered += more.Delivered
	r.NeverReceived += more.NeverReceived
	r.Unanswered += more.Unanswered
	r.Doubled += more.Doubled
	r.Lost += more.Lost
	r.Unacknowledged += more.Unacknowledged
}

// Add counts more operations in.
func (c *LoadCounts) Add(more LoadCounts) {
	c.Count += more.Count
	c.Failed += more.Failed
	c.Errors += more.Errors
	c.Simulated += more.Simulated
	c.Dropped += more.Dropped
	c.Skipped += more.Skipped
}
