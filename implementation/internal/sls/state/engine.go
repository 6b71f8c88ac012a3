package state

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// Engine runs chunks.
type Engine struct {
	// Env runs guards and slots, and is handed to state functions. The engine obeys its options
	// test, failhard, state_events, disabled_requisites and global_state_conditions.
	Env *execution.Env
	// Functions are the state functions. Env's Python states hide those of the same name.
	Functions *Registry
	// Pillar says what reload_pillar compiles.
	Pillar execution.PillarRequest
	// Mock reports every state as a success without calling it.
	Mock bool
	// NestSubstates leaves the results that a state brings along inside its own, as state.single and state.low do.
	NestSubstates bool
	// Fire, if set, delivers the events of fire_event and state_events.
	Fire func(ctx context.Context, tag string, data *value.Map)
}

// run is one pass over a list of chunks. Only parallel state functions leave its goroutine.
type run struct {
	*Engine
	env      *execution.Env // Engine.Env, until reload_pillar
	test     bool
	disabled []string
	index    *index
	named    map[reference]*named
	shared   sync.Map
	// withoutCommands is made when the log first needs it.
	withoutCommands *strings.Replacer

	results   *value.Map            // by tag, in the order of running
	forecasts map[string]*value.Map // what the targets of prereq would do
	parallel  map[string]chan *value.Map
	postponed []*Chunk      // parallel states that wait for others
	ended     chan struct{} // told when a parallel state ends
	path      []visit
	number    int64
	stopped   bool // by failhard
}

// visit is a chunk whose requisites are being run.
type visit struct {
	chunk    *Chunk
	forecast bool
}

// Run runs the chunks in order, each after its requisites, and then the listeners. It returns
// each state's result by tag. When ctx ends, the states that have not started fail.
func (e *Engine) Run(ctx context.Context, chunks []*Chunk) *value.Map {
	r := e.start(chunks)
	r.applyAll(ctx, chunks)
	listeners, missing := r.listeners(chunks)
	r.stopped = false
	r.applyAll(ctx, append(listeners, beaconHooks(chunks)...))
	for _, reference := range missing {
		r.reportMissing(reference)
	}
	r.warnOfExtensions()
	return r.results
}

// RunID runs the chunks with one ID, and their requisites.
func (e *Engine) RunID(ctx context.Context, chunks []*Chunk, id string) *value.Map {
	r := e.start(chunks)
	r.applyAll(ctx, slices.DeleteFunc(slices.Clone(chunks), func(c *Chunk) bool { return c.ID != id }))
	return r.results
}

// DisabledRequisites lists the kinds of requisite that the configuration turns off.
func (e *Engine) DisabledRequisites() []string { return e.Env.Settings().DisabledRequisites }

func (e *Engine) start(chunks []*Chunk) *run {
	return &run{
		Engine: e, env: e.Env, test: e.Env.Settings().Test, disabled: e.DisabledRequisites(),
		index: newIndex(chunks), named: map[reference]*named{}, results: value.NewMap(),
		forecasts: map[string]*value.Map{}, parallel: map[string]chan *value.Map{}, ended: make(chan struct{}, 1),
	}
}

func (r *run) applyAll(ctx context.Context, chunks []*Chunk) {
	for _, chunk := range chunks {
		r.offer(ctx, chunk, nil)
		r.startPostponed(ctx)
	}
	for len(r.postponed) > 0 {
		<-r.ended
		r.startPostponed(ctx)
	}
	for _, chunk := range r.index.chunks {
		r.await(ctx, chunk)
	}
	for _, chunk := range chunks {
		r.await(ctx, chunk)
	}
}

// apply runs a chunk, unless it has run already.
func (r *run) apply(ctx context.Context, chunk *Chunk) {
	if r.stopped || r.results.Has(chunk.Tag()) {
		return
	}
	if !r.awaitResume(ctx, chunk) {
		r.stopped = true
		return
	}
	verdict := r.prepare(ctx, visit{chunk: chunk})
	// A cycle through a prereq can settle a chunk while its own requisites run.
	if r.stopped || r.results.Has(chunk.Tag()) {
		return
	}
	if verdict.skipped != nil {
		r.finish(ctx, chunk, r.record(chunk, verdict.skipped))
		return
	}
	call := r.newCall(chunk, r.test, verdict.required)
	if isParallel(chunk) {
		r.launch(chunk, func() *value.Map { return r.execute(ctx, call, verdict) })
		return
	}
	r.finish(ctx, chunk, r.record(chunk, r.execute(ctx, call, verdict)))
}

// forecast finds out, by a test run, whether the target of a prereq would change anything.
func (r *run) forecast(ctx context.Context, chunk *Chunk) *value.Map {
	if known, ok := r.forecasts[chunk.Tag()]; ok {
		return known
	}
	verdict := r.prepare(ctx, visit{chunk: chunk, forecast: true})
	result := verdict.skipped
	if result != nil && !r.results.Has(chunk.Tag()) { // its requisites have spoken, so this is final
		r.finish(ctx, chunk, r.record(chunk, result))
	} else if result == nil && !r.stopped {
		result = r.invoke(ctx, r.newCall(chunk, true, verdict.required))
		if verdict.triggered && !hasChanges(result) && result.At("skip_watch") != true {
			result.Set("result", nil)
		}
	}
	r.forecasts[chunk.Tag()] = result
	return result
}

func (r *run) newCall(chunk *Chunk, test bool, required []*Chunk) *Call {
	env := r.env.WithOwnRetcode()
	if test != r.test {
		env = env.WithTest(test)
	}
	fileEnv := chunk.Env
	if named := textAt(chunk.Low, "saltenv"); named != "" && !env.Settings().LockSaltenv {
		fileEnv = named
	}
	return &Call{Env: env, Chunk: chunk, Test: test, FileEnv: env.Saltenv(fileEnv), Shared: &r.shared, Required: required, engine: r.Engine}
}

// record files a result under the next run number.
func (r *run) record(chunk *Chunk, result *value.Map) *value.Map {
	result.Set(keySLS, chunk.Low.At(keySLS))
	result.Set("__run_num__", r.number)
	result.Set(keyID, chunk.ID)
	r.number++
	r.results.Set(chunk.Tag(), result)
	return result
}

// finish acts on a final result: the log, failhard, reloads and events.
func (r *run) finish(ctx context.Context, chunk *Chunk, result *value.Map) {
	failHard, own := chunk.Low.Get("failhard")
	if !own {
		failHard = r.env.Settings().FailHard
	}
	r.recordSubstates(chunk, result)
	r.log(ctx, chunk, result)
	r.reload(ctx, chunk, result)
	if pyval.Truthy(failHard) && !r.test && result.At("result") == false {
		r.stopped = true
	}
	r.announce(ctx, chunk, result)
}

func (r *run) reload(ctx context.Context, chunk *Chunk, result *value.Map) {
	wants := func(key string) bool { return pyval.Truthy(chunk.Low.At(key)) }
	warn := func(what string, err error) {
		if err != nil {
			appendTo(result, "warnings", "Reloading "+what+" failed: "+err.Error())
		}
	}
	if wants("reload_grains") {
		warn("grains", r.env.Refresh(ctx, execution.RefreshGrains))
	}
	if wants("reload_pillar") {
		pillar, err := r.env.CompilePillar(ctx, r.Pillar)
		warn("pillar", err)
		if err == nil {
			r.env = r.env.WithPillar(pillar)
		}
	}
	if wants("force_reload_modules") || wants("reload_modules") && hasChanges(result) {
		warn("modules", r.env.Refresh(ctx, execution.RefreshModules))
	}
}

func (r *run) announce(ctx context.Context, chunk *Chunk, result *value.Map) {
	wanted := chunk.Low.At("fire_event")
	if r.Fire == nil || !pyval.Truthy(wanted) && !r.env.Settings().StateEvents {
		return
	}
	data := value.NewMap("ret", result.Clone())
	jid, id := r.env.Job.JID, r.env.ID()
	parts := []string{"salt/state_result", jid, id, chunk.Name}
	if suffix, ok := wanted.(string); ok {
		parts[3] = suffix
	} else if wanted != true {
		parts = []string{"salt/job", jid, "prog", id, textAt(result, "__run_num__")}
		data.Set("len", int64(len(r.index.chunks)))
	}
	r.Fire(ctx, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/"), data)
}

// timed adds the start time and the duration in milliseconds to the result of work.
func timed(work func() *value.Map) *value.Map {
	start := time.Now()
	result := work()
	result.Set("start_time", start.Format("15:04:05.000000"))
	result.Set("duration", float64(time.Since(start).Microseconds())/1000)
	return result
}

func hasChanges(result *value.Map) bool { return pyval.Truthy(result.At("changes")) }

// Succeeded reports whether a run counts as a success: it ran something, and each failure was
// handled by successful states that name it under onfail and set onfail_stop to False.
func Succeeded(chunks []*Chunk, results *value.Map) bool {
	handled := map[string]bool{}
	var all *index
	for _, chunk := range chunks {
		result, ok := results.At(chunk.Tag()).(*value.Map)
		if !ok || chunk.Low.At("onfail_stop") != false || result.At("result") != true {
			continue
		}
		if all == nil {
			all = newIndex(chunks)
		}
		for _, ref := range references(chunk, "onfail") {
			for _, target := range all.find(ref) {
				handled[target.Tag()] = true
			}
		}
	}
	for tag, result := range results.All() {
		if result.(*value.Map).At("result") == false && !handled[pyval.Str(tag)] {
			return false
		}
	}
	return results.Len() > 0
}
