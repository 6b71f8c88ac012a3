package result

// Load holds the figures of a load run. Times are seconds, sizes bytes, and CPU is in cores: 1.5 is 150%.
type Load struct {
	// LoadFigures covers the whole run, or in a search for capacity the level that the thresholds were judged at.
	LoadFigures
	// Deployment is the address of a master that saltsim did not start.
	Deployment string        `json:"deployment,omitempty"`
	Capacity   *LoadCapacity `json:"capacity,omitempty"`
	Stages     []LoadStage   `json:"stages"`
	Timeline   []LoadPoint   `json:"timeline"`
	// Complaints are the commonest texts of failures and errors, in all stages.
	Complaints []LoadComplaint `json:"complaints,omitempty"`
	// Lacked counts, by function or beacon, what virtual minions were asked for and cannot simulate.
	Lacked map[string]int `json:"lacked,omitempty"`
	// LeftOut says, a sentence each, what was not run or not measured.
	LeftOut []string `json:"left_out,omitempty"`
}

// LoadFigures are the figures of one or more stages.
type LoadFigures struct {
	SignIn     LoadSignIn      `json:"sign_in"`
	Operations []LoadOperation `json:"operations"`
	Returns    LoadReturns     `json:"returns"`
	// Resent counts, by command, the requests that minions sent again for want of an answer.
	Resent map[string]int `json:"resent,omitempty"`
	// Polled is how many times a minion was asked whether it still ran a job.
	Polled int `json:"polled,omitempty"`
	// Daemons is empty if the master was not sampled.
	Daemons   []LoadDaemon  `json:"daemons,omitempty"`
	Generator LoadGenerator `json:"generator"`
}

// LoadComplaint is one text, standing for those that differ from it only in ids and times.
type LoadComplaint struct {
	Operation string `json:"operation"`
	Text      string `json:"text"`
	Count     int    `json:"count"`
}

// LoadRecovery says what the master did once the load was taken off.
type LoadRecovery struct {
	// Seconds is how long it took to recover, or else for how long it was watched.
	Recovered bool    `json:"recovered"`
	Seconds   float64 `json:"seconds"`
	Symptom   string  `json:"symptom,omitempty"`
}

// LoadSignIn says how fast minions signed in, fetched their pillar and announced themselves.
type LoadSignIn struct {
	Minions   int     `json:"minions"`
	Seconds   float64 `json:"seconds"`
	PerSecond float64 `json:"per_second"`
}

// LoadOperation is one operation's counts and latencies, which run from the instant at which it was due.
type LoadOperation struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// Failed got no good answer in time, and count as their timeout. Errors were answered with a failed job.
	Failed int `json:"failed"`
	Errors int `json:"errors"`
	// Dropped starts were due and never made.
	Dropped   int     `json:"dropped"`
	PerSecond float64 `json:"per_second"`
	P50       float64 `json:"p50"`
	P95       float64 `json:"p95"`
	P99       float64 `json:"p99"`
	Max       float64 `json:"max"`
}

// LoadReturns accounts for the returns of published jobs. The five classes add up to Expected.
type LoadReturns struct {
	Expected      int `json:"expected"`
	Delivered     int `json:"delivered"`
	NeverReceived int `json:"never_received"`
	Unanswered    int `json:"unanswered"`
	Doubled       int `json:"doubled"`
	Lost          int `json:"lost"`
}

// LoadUsage is the mean CPU and the highest memory (PSS) and descriptors.
type LoadUsage struct {
	CPU         float64 `json:"cpu"`
	CPUSeconds  float64 `json:"cpu_seconds"`
	Memory      uint64  `json:"memory"`
	Descriptors int     `json:"descriptors"`
}

// LoadDaemon is what a daemon's processes used together, and each alone.
type LoadDaemon struct {
	Node string `json:"node"`
	LoadUsage
	// CPUPerReturn is all CPU time outside sign-in, whatever it went to, over the returns that arrived.
	CPUPerReturn float64       `json:"cpu_per_return,omitempty"`
	Processes    []LoadProcess `json:"processes"`
}

// LoadProcess is one process of a daemon. Those seen only once are left out.
type LoadProcess struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
	LoadUsage
}

// LoadGenerator is saltsim's own mean CPU, and the longest that one of its processes was kept waiting.
type LoadGenerator struct {
	CPU   float64 `json:"cpu"`
	Cores int     `json:"cores"`
	Lag   float64 `json:"lag"`
}

// LoadStage is a stage of a step, or a level of a search.
type LoadStage struct {
	Step    string  `json:"step"`
	Number  int     `json:"number"`
	Minions int     `json:"minions"`
	Scale   float64 `json:"scale"`
	Seconds float64 `json:"seconds"`
	// Verdict is given to the levels of a search.
	Verdict Verdict `json:"verdict,omitempty"`
	LoadFigures
}

// LoadCapacity is the outcome of a search. Its levels are minions, or multiples of the plan's rates.
type LoadCapacity struct {
	// Of is fleet or rate.
	Of string `json:"of"`
	// LastGood is 0 if no level held, and BrokeAt is 0 if none broke.
	LastGood float64 `json:"last_good"`
	BrokeAt  float64 `json:"broke_at"`
	// Broke says which thresholds did, and Saturated what had run out.
	Broke     []string `json:"broke,omitempty"`
	Saturated string   `json:"saturated,omitempty"`
	// Recovery follows the level at which the search ended, unless that held.
	Recovery *LoadRecovery `json:"recovery,omitempty"`
}

// LoadPoint is one interval of the run, for charts. Intervals lengthen as a stage goes on.
type LoadPoint struct {
	// At is the interval's end, on the clock of the record.
	At           float64 `json:"at"`
	Online       int     `json:"online"`
	GeneratorCPU float64 `json:"generator_cpu"`
	// Resent is in requests a second.
	Resent     float64         `json:"resent,omitempty"`
	Operations []LoadOperation `json:"operations,omitempty"`
}
