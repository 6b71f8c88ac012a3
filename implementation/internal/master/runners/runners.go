// Package runners holds the functions that run on the master's host: Salt's built-in runners, and a site's
// own in Python. salt-run, the master and salt-api all call them through a Set.
package runners

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/files/mastertrees"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/master/reactor"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// Options set up a Set. The zero value suits a process other than the master's that shows nothing.
type Options struct {
	// Fire puts events on the master's bus; the default goes through its socket.
	Fire masterjob.Fire
	// Trees is the master's files and pillar, if the caller has them open; the Set does not close it.
	Trees *mastertrees.Trees
	// Hold is that of every masterjob.Call.
	Hold func(jid, id string, load *value.Map) bool
	// Reactor is set in the master, and returns its reactor or nil.
	Reactor func() *reactor.Reactor
	// Stdout receives what runners print; the default is to drop it.
	Stdout io.Writer
	// Progress, if set, also hears of a runner's progress events.
	Progress func(data *value.Map)
	// NewCaller provides salt.client.Caller to Python runners; the default builds a minion in this process.
	NewCaller pyhost.NewCaller
}

// A Set runs the runners of one master. It is safe for concurrent and nested use.
type Set struct {
	config    *config.Master
	options   Options
	client    *localclient.Client
	functions *function.Registry[*env]
	builtin   map[string]bool
	python    extensions
	trees     func() (*mastertrees.Trees, error)
	ownTrees  atomic.Pointer[mastertrees.Trees]
}

type runner = function.Func[*env]

// New returns the runners of a master. It does no I/O; Python starts only when a runner needs it.
func New(cfg *config.Master, options Options) *Set {
	s := &Set{config: cfg, options: options, client: localclient.New(cfg)}
	if s.options.Fire == nil {
		s.options.Fire = s.client.Fire
	}
	if s.options.Stdout == nil {
		s.options.Stdout = io.Discard
	}
	if s.options.NewCaller == nil {
		s.options.NewCaller = minion.NewPythonCaller
	}
	s.trees = sync.OnceValues(s.openTrees)
	s.functions = function.NewRegistry(
		bankRunners(), cacheRunners(), eventRunners(), fileserverRunners(), gitRunners(), jobsRunners(), manageRunners(),
		minionRunners(), pauseRunners(), pillarRunners(), queueRunners(), reactorRunners(), sdbRunners(), stateRunners(),
		surveyRunners(), syncRunners(), testRunners(),
	)
	s.builtin = map[string]bool{}
	for _, f := range s.functions.All() {
		s.builtin[f.Name] = true
	}
	s.python.host = pyhost.New(pyhost.Config{NewCaller: s.options.NewCaller, Stdout: s.options.Stdout})
	return s
}

// Close ends the runners' connections and any Python process.
func (s *Set) Close() {
	s.client.Close()
	s.python.host.Close()
	if own := s.ownTrees.Load(); own != nil {
		own.Close()
	}
}

func (s *Set) openTrees() (*mastertrees.Trees, error) {
	if s.options.Trees != nil {
		return s.options.Trees, nil
	}
	opened, err := mastertrees.Open(s.config)
	if err == nil {
		opened.OfferRunners(func(ctx context.Context, name string, args function.Args) (any, error) {
			return (&env{Set: s, jid: jobcache.NewJID()}).Call(ctx, name, args)
		})
		s.ownTrees.Store(opened)
	}
	return opened, err
}

// Run runs a runner as a job, with its salt/run events, and returns when it is done.
func (s *Set) Run(ctx context.Context, call masterjob.Call) masterjob.Result {
	call.Hold = s.options.Hold
	return masterjob.Runner.Run(ctx, s.config, s.options.Fire, call, func(call masterjob.Call) (any, int, error) {
		e := &env{Set: s, jid: call.JID, user: call.User}
		result, err := e.Call(ctx, call.Function, call.Args)
		if retcode := int(e.retcode.Load()); retcode != 0 {
			return result, retcode, err
		}
		return result, retcodeIn(result), err
	})
}

// retcodeIn finds the exit status that a runner may give inside its result.
func retcodeIn(result any) int {
	for _, path := range []string{"retcode", "data:retcode"} {
		if _, isMap := result.(*value.Map); !isMap {
			break
		}
		found, _ := pyval.Traverse(result, path, "")
		if retcode, isNumber := found.(int64); isNumber {
			return int(retcode)
		}
	}
	return 0
}

// Docs returns, by name, the documentation of the runners that a name, a module or a glob covers; "" covers all.
func (s *Set) Docs(ctx context.Context, pattern string) *value.Map {
	s.loadPython(ctx, "")
	docs := value.NewMap()
	for _, f := range s.functions.All() {
		if pattern == "" || f.Module() == pattern || pyval.Fnmatch(f.Name, pattern) {
			docs.Set(f.Name, "\n    "+f.Name+"("+f.Signature().String()+")\n\n    "+f.Doc+"\n")
		}
	}
	return docs
}

// env is what a runner knows of the job that runs it. It is also a Python runner's __salt__.
type env struct {
	*Set
	jid, user string
	retcode   atomic.Int64
}

// maxNesting stops an orchestration that runs itself.
const maxNesting = 16

// nesting is the context key of how many runners are under way above a call.
type nesting struct{}

// Call runs a runner as part of the same job.
func (e *env) Call(ctx context.Context, name string, args function.Args) (any, error) {
	depth, _ := ctx.Value(nesting{}).(int)
	if depth >= maxNesting {
		return nil, fmt.Errorf("runners are nested more than %d deep", maxNesting)
	}
	e.loadPython(ctx, name)
	return e.functions.Call(context.WithValue(ctx, nesting{}, depth+1), e, name, args)
}

// Has reports whether there is a runner of this name.
func (e *env) Has(name string) bool { return e.functions.Has(name) }

// Names lists the runners.
func (e *env) Names() []string { return pyhost.Bind(e.functions, e).Names() }

func (e *env) setRetcode(code int) { e.retcode.Store(int64(code)) }

func (e *env) progress(ctx context.Context, data *value.Map) {
	e.options.Fire.Announce(ctx, masterjob.Runner.Tag(e.jid)+"/progress", data)
	if e.options.Progress != nil {
		e.options.Progress(data)
	}
}

// withOutputter wraps a result so that salt-run shows it with an outputter, unless that is empty.
func withOutputter(outputter string, data any) any {
	if outputter == "" {
		return data
	}
	return value.NewMap("outputter", outputter, "data", data)
}
