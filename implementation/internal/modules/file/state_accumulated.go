package file

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// accumulators holds the text that file.accumulated states have collected during a run.
type accumulators struct {
	mu  sync.Mutex
	all []*accumulator
}

type accumulator struct {
	file, name string
	texts      []any
	consumers  []any // the IDs that its require_in and watch_in name
}

type accumulatorsKey struct{}

func accumulatorsOf(call *state.Call) *accumulators {
	shared, _ := call.Shared.LoadOrStore(accumulatorsKey{}, &accumulators{})
	return shared.(*accumulators)
}

type accumulatedArgs struct {
	state.Named
	Filename  fsops.Path `arg:"filename,required"`
	Text      any        `arg:"text,required"`
	RequireIn []any      `arg:"require_in"`
	WatchIn   []any      `arg:"watch_in"`
	state.Extra
}

func accumulated(_ context.Context, call *state.Call, a accumulatedArgs) (state.Result, error) {
	if a.Text == nil {
		return state.Failed("No text supplied for accumulator"), nil
	}
	var consumers, texts []any
	for _, requisite := range append(a.RequireIn, a.WatchIn...) {
		if pair, ok := requisite.(*value.Map); ok && pair.Has("file") {
			consumers = append(consumers, pair.At("file"))
		}
	}
	if len(consumers) == 0 {
		return state.Failed("Orphaned accumulator %s in %s:%s", a.Name, call.Chunk.SLS, call.Chunk.ID), nil
	}
	if err := function.Convert(a.Text, &texts); err != nil {
		return state.Result{}, err
	}
	if accumulatorsOf(call).charge(accumulator{string(a.Filename), a.Name, texts, consumers}) {
		return state.Done("Accumulator %s for file %s was charged by text", a.Name, a.Filename), nil
	}
	return state.Result{}, nil
}

// charge adds to an accumulator the texts that it lacks, and reports whether there were any.
func (s *accumulators) charge(addition accumulator) (charged bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.all, func(a *accumulator) bool { return a.file == addition.file && a.name == addition.name })
	if at < 0 {
		at, s.all = len(s.all), append(s.all, &accumulator{file: addition.file, name: addition.name})
	}
	held := s.all[at]
	held.consumers = append(held.consumers, addition.consumers...)
	for _, text := range addition.texts {
		if !pyval.Contains(held.texts, text) {
			held.texts, charged = append(held.texts, text), true
		}
	}
	return charged
}

// variable returns a file's accumulators by name, as its template sees them.
func (s *accumulators) variable(file string) *value.Map {
	s.mu.Lock()
	defer s.mu.Unlock()
	byName := value.NewMap()
	for _, a := range s.all {
		if a.file == file {
			byName.Set(a.name, slices.Clone(a.texts))
		}
	}
	return byName
}

// block returns the lines meant for one state's block, or else all those of the file.
func (s *accumulators) block(file, id string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var own, all []string
	for _, a := range s.all {
		if a.file == file {
			all = append(all, textsOf(a.texts)...)
			if pyval.Contains(a.consumers, id) {
				own = append(own, textsOf(a.texts)...)
			}
		}
	}
	if own == nil {
		own = all
	}
	return strings.Join(own, "\n")
}
