package record

import "time"

// ShardFormat is the version of a shard's record that this release writes.
const ShardFormat = 1

// Shard is what one process of a swarm has seen since it started. On disk it is one line of JSON.
type Shard struct {
	// Format is the first key, and marks the line among others in a log.
	Format int   `json:"saltsim_shard"`
	Swarm  Swarm `json:"swarm"`
	// Index counts from 1. A shard that is started again writes another record, with a later Started.
	Index   int       `json:"index"`
	Started time.Time `json:"started"`
	// Duration is for how long the shard had run when it wrote the record, and Ended says that it then stopped.
	Duration time.Duration `json:"duration"`
	Ended    bool          `json:"ended"`
	// Problem says why the shard gave up or, failing that, why a minion last failed to join.
	Problem string `json:"problem,omitempty"`

	// Minions is the shard's size. SignedIn of them have joined, the last one after SignIn.
	Minions  int           `json:"minions"`
	SignedIn int           `json:"signed_in"`
	SignIn   time.Duration `json:"sign_in"`
	// Disconnects counts the losses of the publish port.
	Disconnects int `json:"disconnects"`
	// Operations are the requests to the master, by command.
	Operations []LoadOperation `json:"operations"`
	Jobs       ShardJobs       `json:"jobs"`

	// Resent and Lacked are as those of a LoadStage.
	Resent map[string]int `json:"resent,omitempty"`
	Lacked map[string]int `json:"lacked,omitempty"`

	CPU   time.Duration `json:"cpu"`
	Cores int           `json:"cores"`
	// Lag is the longest that the process was kept waiting.
	Lag time.Duration `json:"lag"`
}

// Swarm is what all shards of one fleet have in common.
type Swarm struct {
	Master  string `json:"master"`
	Prefix  string `json:"prefix"`
	Minions int    `json:"minions"`
	Shards  int    `json:"shards"`
}

// ShardJobs counts the jobs that targeted a minion of the shard, once for each minion.
type ShardJobs struct {
	// Ignored jobs were other people's. They are not among those Received.
	Ignored  int `json:"ignored"`
	Received int `json:"received"`
	// Undelivered returns were sent and never acknowledged. The jobs in neither class were still under way.
	Acknowledged int `json:"acknowledged"`
	Undelivered  int `json:"undelivered"`
}
