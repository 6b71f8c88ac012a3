package config

import "time"

// Syndic holds a syndic's own options, which may stand in the master's file or in the minion's.
type Syndic struct {
	Masters    []string `salt:"syndic_master"`
	MasterPort int      `salt:"syndic_master_port"`
	Finger     string   `salt:"syndic_finger"`
	Failover   string   `salt:"syndic_failover"`
	Retries    int      `salt:"syndic_retries"`
	// ForwardInterval is how long returns and events gather before they are sent up together.
	ForwardInterval time.Duration `salt:"syndic_event_forward_timeout"`
	// Mode "cluster" forwards only returns, and who is expected to send them.
	Mode string `salt:"syndic_mode"`
}

// ReturnTiming says how long a minion or a syndic waits for the master above it, and how often it tries.
type ReturnTiming struct {
	RequestTimeout time.Duration `salt:"request_channel_timeout"`
	ReturnTimer    time.Duration `salt:"return_retry_timer"`
	ReturnTimerMax time.Duration `salt:"return_retry_timer_max"`
	ReturnTries    int           `salt:"return_retry_tries"`
}
