package profile

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/jobcache"
)

// Bounds on what is held in memory, however large the cache.
const (
	maxSamples   = 10_000
	maxFunctions = 1000
)

// Lesson is what a job cache says about each function: numbers, and nothing of any job, minion or result.
type Lesson struct {
	// Returns is how many were learned from, and Unreadable how many jobs and returns were damaged or closed to us.
	Returns, Unreadable int
	functions           map[string]*tally
}

type tally struct {
	returns, failed  int
	durations, sizes sample
}

// sample is an even draw from any number of values, with their exact extremes.
type sample struct {
	values      []int64
	seen        int
	least, most int64
}

func (s *sample) add(v int64, random *rand.Rand) {
	if s.seen++; s.seen == 1 {
		s.least = v
	}
	s.least, s.most = min(s.least, v), max(s.most, v)
	if len(s.values) < maxSamples {
		s.values = append(s.values, v)
	} else if i := random.IntN(s.seen); i < maxSamples {
		s.values[i] = v
	}
}

func (s *sample) spread() Spread {
	if s.seen == 0 {
		return nil
	}
	slices.Sort(s.values)
	var spread Spread
	for _, q := range quantileNames {
		spread = append(spread, Quantile{q.share, s.values[int(q.share*float64(len(s.values)-1)+0.5)]})
	}
	spread[0].Value, spread[len(spread)-1].Value = s.least, s.most
	return spread
}

// Learn reads a master's jobs folder. It passes over the minions that are ignored, and over any that has returned
// something which says that it was simulated. If ignored is nil, it passes over none.
func Learn(ctx context.Context, jobsDir string, ignored func(id string) bool) (lesson *Lesson, err error) {
	virtual := map[string]bool{}
	_, err = jobcache.Survey(jobsDir, func(r jobcache.Return) error {
		if known, asked := virtual[r.Minion]; !known && ignored != nil {
			virtual[r.Minion] = !asked && ignored(r.Minion) || isSimulated(r.Value)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	lesson = &Lesson{functions: map[string]*tally{}}
	random := rand.New(rand.NewPCG(1, 1))
	lesson.Unreadable, err = jobcache.Survey(jobsDir, func(r jobcache.Return) error {
		if teaches(r) && !virtual[r.Minion] {
			lesson.add(r, random)
		}
		return ctx.Err()
	})
	return lesson, err
}

// isSimulated knows the filler, the state results and the grains of virtual minions.
func isSimulated(result any) bool {
	if text, isText := result.(string); isText {
		return strings.HasPrefix(text, "simulated by saltsim") || strings.HasPrefix(text, "saltsim: this failure is simulated")
	}
	entries, _ := result.(*value.Map)
	for _, entry := range entries.All() {
		state, _ := entry.(*value.Map)
		if comment, _ := state.At("comment").(string); strings.HasPrefix(comment, "Simulated by saltsim") {
			return true
		}
	}
	return entries.At("saltsim") == true
}

// HasVirtualGrains reports whether a master's minion data cache has the grain that marks a virtual minion.
func HasVirtualGrains(cacheDir, id string) bool {
	read := func(path ...string) *value.Map {
		packed, _ := os.ReadFile(filepath.Join(append([]string{cacheDir}, path...)...)) // Deleting a key deletes these.
		unpacked, _ := value.Unpack(packed)
		data, _ := unpacked.(*value.Map)
		return data
	}
	grains, _ := read("minions", id, "data.p").At("grains").(*value.Map)
	return grains.At("saltsim") == true || read("grains", id+".p").At("saltsim") == true
}

// teaches leaves out what no minion ran, what virtual minions must answer for themselves, and any name that the
// minion did not know, which may be anything that somebody typed.
func teaches(r jobcache.Return) bool {
	module, _, _ := strings.Cut(r.Function, ".")
	text, _ := r.Value.(string)
	return functionName.MatchString(r.Function) && module != "runner" && module != "wheel" &&
		r.Function != "saltutil.find_job" && r.Function != "test.sleep" && !strings.Contains(text, "'"+r.Function+"' is not available")
}

func (l *Lesson) add(r jobcache.Return, random *rand.Rand) {
	t := l.functions[r.Function]
	if t == nil {
		if len(l.functions) == maxFunctions {
			return
		}
		t = &tally{}
		l.functions[r.Function] = t
	}
	l.Returns++
	t.returns++
	if r.Retcode != nil && r.Retcode != int64(0) || r.Success == false {
		t.failed++
	}
	if packed, err := value.Pack(r.Value, value.Network); err == nil {
		t.sizes.add(min(int64(len(packed)), MaxResultSize), random)
	}
	if took, known := durationOf(r); known {
		t.durations.add(int64(min(took, maxDuration)), random)
	}
}

// durationOf is the time from the job's id to the return's file. Where either is lacking, a state run still has its
// states' own durations.
func durationOf(r jobcache.Return) (took time.Duration, known bool) {
	if whole := r.Stored.Sub(r.Published); !r.Published.IsZero() && !r.Stored.IsZero() && whole >= 0 && whole <= maxDuration {
		return whole, true
	} else if !IsStateRun(r.Function) {
		return 0, false
	}
	states, _ := r.Value.(*value.Map)
	for _, state := range states.All() {
		fields, _ := state.(*value.Map)
		var milliseconds float64
		if fields.Has("duration") && value.Decode(fields.At("duration"), &milliseconds) == nil &&
			milliseconds >= 0 && milliseconds <= float64(maxDuration.Milliseconds()) {
			took, known = took+time.Duration(milliseconds*float64(time.Millisecond)), true
		}
	}
	return took, known
}
