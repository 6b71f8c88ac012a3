package agent

import (
	"maps"
	"sync"
	"time"

	"github.com/saltsim/saltsim/sim/x/fleet"
)

// maxTimings bounds what waits for a pulse, as it does between load steps.
const maxTimings = 100_000

// LoadShard is what a shard of a plan needs to know.
type LoadShard struct {
	// Key, in PEM, is given if the master knows it already.
	Key                 []byte
	OwnJobsOnly, NoMine bool
	// SkipLoading is set if minions join in turns, which their loading time would hold up.
	SkipLoading bool
	// Remember is for how long a job may be asked after.
	Remember time.Duration
}

// Fate is how far a minion got with a job.
type Fate uint8

// The fates, in order.
const (
	NeverReceived Fate = iota
	Received
	Sent
	Acknowledged
)

// Auth is one attempt to sign in.
type Auth struct {
	Took    time.Duration
	Failure string
}

// fleetWatch keeps what a load step wants to know of a shard, and no more of its past than that needs.
type fleetWatch struct {
	minions  fleet.Shard
	remember time.Duration
	// asked holds the ids that a load step is waiting for. It counts them itself, so the record need not list them.
	asked sync.Map

	mu             sync.Mutex
	jobs           map[string]*watchedJob
	swept          time.Time
	lost           map[string]time.Time
	auths          []Auth
	reconnects     []time.Duration
	waiting        string
	resent, lacked map[string]int
}

type watchedJob struct {
	heard time.Time
	fates map[string]Fate
}

func watchFleet(config *fleet.Config, spec LoadShard) *fleetWatch {
	w := &fleetWatch{minions: config.Shard, remember: spec.Remember, jobs: map[string]*watchedJob{}, lost: map[string]time.Time{}}
	w.resent, w.lacked = map[string]int{}, map[string]int{}
	config.Manual, config.JoiningAtOnce, config.OwnJobsOnly, config.NoMine = true, -1, spec.OwnJobsOnly, spec.NoMine
	config.SkipLoading = spec.SkipLoading
	ready, waiting := config.Ready, config.Waiting
	config.Ready = func(id string) {
		if _, asked := w.asked.LoadAndDelete(id); !asked {
			ready(id)
		}
	}
	config.Waiting = func(id string, why error) {
		waiting(id, why)
		w.locked(func() { w.waiting = why.Error() })
	}
	config.Observer = fleet.Observer{
		SignIn: w.signedIn, Job: w.job, Connected: w.connected,
		Resent: func(_, cmd string) { w.locked(func() { w.resent[cmd]++ }) },
		Lacked: func(_, what string) { w.locked(func() { w.lacked[what]++ }) },
		Lost:   func(id string, why error) { w.locked(func() { w.lost[id], w.waiting = time.Now(), why.Error() }) },
	}
	return w
}

func (w *fleetWatch) locked(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *fleetWatch) signedIn(_ string, took time.Duration, err error) {
	auth := Auth{Took: took}
	if err != nil {
		auth.Failure = err.Error()
	}
	w.locked(func() {
		if len(w.auths) < maxTimings {
			w.auths = append(w.auths, auth)
		}
	})
}

func (w *fleetWatch) connected(id string) {
	w.locked(func() {
		if since, wasLost := w.lost[id]; wasLost && len(w.reconnects) < maxTimings {
			w.reconnects = append(w.reconnects, time.Since(since))
		}
		delete(w.lost, id)
	})
}

func (w *fleetWatch) job(event fleet.JobEvent) {
	var fate Fate
	switch event.State {
	case fleet.Received:
		fate = Received
	case fleet.Answered:
		fate = Sent
	case fleet.Acknowledged:
		fate = Acknowledged
	default:
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs[event.JID] == nil {
		w.jobs[event.JID] = &watchedJob{heard: time.Now(), fates: map[string]Fate{}}
	}
	w.jobs[event.JID].fates[event.ID] = fate
	if time.Since(w.swept) > time.Second {
		w.swept = time.Now()
		maps.DeleteFunc(w.jobs, func(_ string, job *watchedJob) bool { return time.Since(job.heard) > w.remember })
	}
}

func (w *fleetWatch) fate(jid, id string) (fate Fate) {
	w.locked(func() {
		if job := w.jobs[jid]; job != nil {
			fate = job.fates[id]
		}
	})
	return fate
}

func (w *fleetWatch) whyWaiting() (why string) {
	w.locked(func() { why = w.waiting })
	return why
}

func (w *fleetWatch) drain(pulse *Pulse, f *fleet.Fleet) {
	w.locked(func() {
		pulse.Auths, pulse.Reconnects, pulse.Waiting = w.auths, w.reconnects, w.waiting
		pulse.Resent, pulse.Lacked = w.resent, w.lacked
		w.auths, w.reconnects, w.resent, w.lacked = nil, nil, map[string]int{}, map[string]int{}
		pulse.Online = f.OnlineCount()
		for i := 0; i < f.Size() && len(w.lost) > 0; i++ {
			if _, lost := w.lost[f.ID(i)]; lost && f.Online(i) {
				pulse.Online--
			}
		}
	})
}
