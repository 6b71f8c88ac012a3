package record

import "time"

// Calibration is one piece of work, done in turn by real and by virtual minions on one master.
type Calibration struct {
	Step string `json:"step"`
	// Minions is how many there were of each kind.
	Minions int     `json:"minions"`
	Real    Expense `json:"real"`
	Virtual Expense `json:"virtual"`
}

// Expense is what the work of one kind of minion cost the master, and what came of it.
type Expense struct {
	// Requests counts, by command, those that the master logged.
	Requests map[string]int `json:"requests"`
	// CPU leaves out what the master would have used idle.
	CPU time.Duration `json:"cpu"`
	// Outcome counts what an operator would see, under names such as "answers" and "start events".
	Outcome map[string]int `json:"outcome"`
}

// Total is the number of requests.
func (e Expense) Total() (requests int) {
	for _, count := range e.Requests {
		requests += count
	}
	return requests
}
