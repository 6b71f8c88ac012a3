// Package schedule runs the entries of Salt's schedule option, for a minion or a master.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// longestSleep bounds how late an entry runs after the wall clock jumps or the machine resumes.
const longestSleep = time.Minute

// IsGlobal reports whether a key of a schedule is an option for all entries, and not an entry.
func IsGlobal(key any) bool {
	return key == "enabled" || key == "splay" || key == "skip_during_range" || key == "skip_function"
}

// Scheduler starts jobs when they are due. It is safe for concurrent use.
type Scheduler struct {
	// WaitsFirst, set before the first entry is, makes jobs wait out their first interval, as they do before Salt 3008.
	WaitsFirst bool

	run     func(context.Context, Job)
	changed chan struct{}

	mu     sync.Mutex
	timers map[string]*timer
}

// A timer is an entry with its history.
type timer struct {
	*entry
	Status
	due       time.Time // Next without its splay
	requested bool      // run as soon as possible, whatever the timing
	running   int
}

// Status is what has happened to an entry, and what will.
type Status struct {
	Next, LastRun time.Time // zero for never
	SkipReason    string    // why the last run that was due did not start
}

// New returns an empty scheduler. Serve calls run in a goroutine of its own for each run of a job.
func New(run func(context.Context, Job)) *Scheduler {
	return &Scheduler{run: run, changed: make(chan struct{}, 1), timers: map[string]*timer{}}
}

// Set replaces the schedule. whens, which may be nil, names times for use in `when`. Entries that did
// not change keep their timing. Invalid entries are left out and reported.
func (s *Scheduler) Set(schedule, whens *value.Map) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.wake()

	var problems []error
	timers := map[string]*timer{}
	for key, item := range schedule.All() {
		name := pyval.Str(key)
		if IsGlobal(key) {
			continue
		}
		definition, ok := item.(*value.Map)
		if !ok {
			problems = append(problems, fmt.Errorf("Ignoring scheduled job %s: it is not a dictionary", name))
			continue
		}
		parsed, err := parseEntry(name, withGlobals(definition, schedule), whens)
		if err != nil {
			problems = append(problems, fmt.Errorf("Ignoring scheduled job %s: %w", name, err))
			continue
		}
		timers[name] = s.adopt(parsed)
	}
	s.timers = timers
	return errors.Join(problems...)
}

func withGlobals(definition, schedule *value.Map) *value.Map {
	merged := definition.Clone()
	for _, option := range []string{"splay", "skip_during_range", "skip_function"} {
		if !merged.Has(option) && schedule.Has(option) {
			merged.Set(option, schedule.At(option))
		}
	}
	if enabled, given := schedule.Get("enabled"); given && !pyval.Truthy(enabled) {
		merged.Set("enabled", false)
	}
	return merged
}

// adopt gives an entry the timer of its namesake, so that runs in progress still count towards maxrunning.
func (s *Scheduler) adopt(e *entry) *timer {
	t, known := s.timers[e.job.Name]
	if !known {
		t = &timer{requested: e.Enabled && s.runsAtOnce(e)}
	}
	unchanged := known && pyval.Equal(t.definition, e.definition)
	t.entry = e
	if !unchanged {
		t.due = time.Now()
		t.advance(t.due)
	}
	return t
}

// runsAtOnce says whether a new entry starts with a run. Only run_on_start overrides a time at which it may not run.
func (s *Scheduler) runsAtOnce(e *entry) bool {
	if e.RunOnStart != nil {
		return *e.RunOnStart
	}
	return e.hasInterval && !s.WaitsFirst && !slices.ContainsFunc(e.gates, func(g gate) bool { return !g.open(time.Now()) })
}

// advance plans the next run. Runs that were missed are not made up for.
func (t *timer) advance(now time.Time) {
	if t.due = t.following(t.due); !t.due.IsZero() && !t.due.After(now) {
		t.due = t.following(now)
	}
	t.Next = t.due
	if !t.due.IsZero() {
		t.Next = t.due.Add(t.splay())
	}
}

// RunNow starts an entry out of turn, even a disabled one. It reports whether the entry exists.
func (s *Scheduler) RunNow(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, ok := s.timers[name]
	if ok {
		t.requested = true
		s.wake()
	}
	return ok
}

// Status returns the history of an entry.
func (s *Scheduler) Status(name string) (Status, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t, ok := s.timers[name]; ok {
		return t.Status, true
	}
	return Status{}, false
}

func (s *Scheduler) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Serve runs jobs until ctx ends, and then waits for those in progress.
func (s *Scheduler) Serve(ctx context.Context) {
	var runs sync.WaitGroup
	defer runs.Wait()
	for ctx.Err() == nil {
		sleep := s.startDue(ctx, &runs)
		select {
		case <-ctx.Done():
		case <-s.changed:
		case <-time.After(sleep):
		}
	}
}

// startDue returns the time until there is more to do.
func (s *Scheduler) startDue(ctx context.Context, runs *sync.WaitGroup) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, sleep := time.Now(), longestSleep
	for _, t := range s.timers {
		due := !t.Next.IsZero() && !t.Next.After(now)
		if due || t.requested {
			if t.SkipReason = t.obstacle(now); t.SkipReason == "" {
				s.start(ctx, runs, t, now)
			} else {
				slog.Debug("Skipping a scheduled job", "name", t.job.Name, "reason", t.SkipReason)
			}
		}
		t.requested = false
		if due {
			t.advance(now)
		}
		if !t.Next.IsZero() {
			sleep = min(sleep, t.Next.Sub(now))
		}
	}
	return sleep
}

func (t *timer) obstacle(now time.Time) string {
	closed := slices.IndexFunc(t.gates, func(g gate) bool { return !g.open(now) })
	switch {
	case t.JIDInclude && t.running >= t.MaxRunning:
		return "maxrunning"
	case t.requested:
		return ""
	case !t.Enabled:
		return "disabled"
	case closed >= 0:
		return t.gates[closed].reason
	}
	return ""
}

func (s *Scheduler) start(ctx context.Context, runs *sync.WaitGroup, t *timer, now time.Time) {
	t.running++
	t.LastRun = now
	job := t.job
	// A function may change its arguments, and the next run must not see that.
	job.Args.Positional, _ = value.Clone(job.Args.Positional).([]any)
	job.Args.Keywords = job.Args.Keywords.Clone()
	runs.Go(func() {
		s.run(ctx, job)
		s.mu.Lock()
		defer s.mu.Unlock()
		t.running--
	})
}
