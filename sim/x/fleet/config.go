package fleet

import (
	"log/slog"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// Config describes one shard of a fleet.
type Config struct {
	// Master is host:port of the master's ret_port.
	Master string
	// PublishPort overrides the port that the master announces, as behind a proxy.
	PublishPort int
	Transport   string
	Filtering   bool
	// MinimumVersion is the oldest protocol accepted from the master: any, unless set.
	MinimumVersion int
	// Options are those of a site's minions, under Salt's names. The profile's win over them, and Overrides over both.
	Options, Overrides *value.Map

	Prefix string
	Shard  Shard
	// Members, if there are any, has one for each minion of the shard. Their grains take the place of the profile's.
	Members []Member
	// Seed decides the grains, and each minion's durations, sizes and failures.
	Seed uint64
	// Profile is the default one unless set.
	Profile *profile.Profile
	// Salt is the version whose minion is imitated if the profile names none, such as "3008.2". The default is 3006.
	Salt string
	// Key is shared by the shard, since making a key takes 100 ms and Salt does not ask that keys differ.
	Key *protocol.Key
	// OwnKeys derives a key for each minion from Key. See protocol.KeyRing.
	OwnKeys bool

	// Manual leaves it to Join to start minions. A minion that is turned away then ends alone.
	Manual bool
	// JoiningAtOnce bounds the minions that are joining at one time: 16 if zero, and any number if negative.
	JoiningAtOnce int

	// SkipLoading leaves out the profile's start-up time.
	SkipLoading bool

	// OwnJobsOnly ignores every job whose target could match an id without the prefix.
	OwnJobsOnly bool
	// NoMine keeps the minions from writing mine data, which real minions would read.
	NoMine bool

	// Ready is called each time that a minion has joined: signed in, fetched its pillar and announced itself.
	Ready func(id string)
	// SawPillar is called with each pillar that the master sends a minion. It must not change it.
	SawPillar func(*value.Map)
	// Waiting is called with the reason each time that a minion fails to join and will try again.
	Waiting  func(id string, why error)
	Observer Observer
	Logger   *slog.Logger
}

// Observer is told what the minions do. Any field may be nil. Calls come from any goroutine, and must return quickly.
type Observer struct {
	// SignIn follows each _auth request, those after a key rotation or a restart included.
	SignIn func(id string, took time.Duration, err error)
	// Request follows each request, its resends included.
	Request func(id, cmd string, took time.Duration, err error)
	// Resent precedes each try of a request or a sign-in but the first.
	Resent func(id, cmd string)
	// Lacked is called each time that a minion is asked for a function, or given a beacon, that it cannot simulate.
	Lacked func(id, what string)
	// Connected and Lost follow the connection to the publish port. A minion that leaves has not lost it.
	Connected func(id string)
	Lost      func(id string, why error)
	// Stopped is called when the master has turned a minion away for good.
	Stopped func(id string, why error)
	Job     func(JobEvent)
	// Skipped is called once for each SLS file that state runs leave out, since it needs a real machine to render.
	Skipped func(file string)
}

// JobEvent says how far one minion has come with a published job that targets it.
type JobEvent struct {
	ID, JID, Function string
	State             JobState
	// Failed says, from Answered on, that the result is a failure.
	Failed bool
	// Err is why the result was Undelivered.
	Err error
}

// JobState is how far a job has got: Ignored alone, or Received, Answered, and then Acknowledged or Undelivered.
type JobState int

// The stages.
const (
	// Ignored is somebody else's job, under OwnJobsOnly.
	Ignored JobState = iota
	Received
	// Answered means that the result is ready and about to be sent.
	Answered
	Acknowledged
	Undelivered
)

// String is the state's name in lower case.
func (s JobState) String() string {
	return [...]string{"ignored", "received", "answered", "acknowledged", "undelivered"}[s]
}
