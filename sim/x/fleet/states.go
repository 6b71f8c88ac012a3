package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/implementation/x/rehearsal"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// stateRun makes the requests of a real state run, and applies nothing.
type stateRun struct {
	*fileClient
	rehearsal *rehearsal.Run
}

// pillarErrors are those that a master reports inside a pillar.
type pillarErrors []any

func (pillarErrors) Error() string { return "Pillar failed to render with the following messages:" }

// shows are the functions that compile states and apply none, and whether each takes the names of SLS files.
var shows = map[string]bool{
	"state.show_top": false, "state.show_highstate": false, "state.show_lowstate": false, "state.show_states": false,
	"state.show_sls": true, "state.show_low_sls": true,
}

func commas(text string) []string { return strings.Split(text, ",") }

// runningState is the one state function that a minion runs at a time.
type runningState struct {
	function, jid string
	started       time.Time
	done          chan struct{}
}

func (p *process) runsState() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stateRun != nil
}

// claimState refuses a second state function, as Salt does, unless the job is to queue or to run beside the first.
func (p *process) claimState(ctx context.Context, job *protocol.Job, function string, keywords *value.Map) (release func(), refusal *outcome) {
	if keywords.At("concurrent") == true {
		return func() {}, nil
	}
	own := &runningState{function: function, jid: scheduledJID, done: make(chan struct{})}
	if job != nil {
		own.jid = job.JID
	}
	for {
		p.mu.Lock()
		other := p.stateRun
		if other == nil {
			p.stateRun, own.started = own, time.Now()
		}
		p.mu.Unlock()
		if other == nil {
			return func() {
				p.mu.Lock()
				defer p.mu.Unlock()
				p.stateRun = nil
				close(own.done)
			}, nil
		}
		if queue := keywords.At("queue"); queue == nil || queue == false {
			return nil, &outcome{retcode: retcodeError, result: []any{fmt.Sprintf("The function %q is running as PID %v and was started at %s with jid %s",
				other.function, p.grains().At("pid"), other.started.UTC().Format("2006, Jan 02 15:04:05.000000"), other.jid)}}
		}
		select {
		case <-other.done:
		case <-ctx.Done():
			return nil, new(outcomeOf(nil, ctx.Err()))
		}
	}
}

func (p *process) runStates(ctx context.Context, job *protocol.Job, function string, args arguments, drawn cost) outcome {
	var names []string
	needsNames := function == "state.sls" || shows[function]
	if mods := args.at(0, "mods"); mods != nil && (needsNames || function == profile.StateRun) {
		names = words(mods, commas)
	} else if needsNames {
		return outcome{result: function + " needs the names of SLS files", retcode: retcodeError}
	}
	release, refusal := p.claimState(ctx, job, function, args.keywords)
	if refusal != nil {
		return *refusal
	}
	defer release()
	run := stateRun{fileClient: p.newFileClient(drawn.duration)}
	defer run.channel.Close()
	if function == "state.top" {
		run.topFile = fmt.Sprint(args.at(0, "topfn"))
	}
	selected, err := run.choose(ctx, names, args.keywords)
	switch _, shown := shows[function]; {
	case err != nil:
		return run.failure(err)
	case shown:
		return run.show(ctx, function, selected)
	case len(selected) == 0:
		return nothingAssigned()
	case names == nil && p.fleet.options.AutoloadModules:
		run.syncExtensions(ctx, p.fleet.release.extensionKinds(), envsOf(selected))
	}
	states, err := run.compile(ctx, selected)
	missing := map[*rehearsal.State]string{}
	for _, state := range states {
		missing[state] = run.fetchSource(ctx, state)
	}
	if len(states) > 0 {
		run.finish(ctx)
	}
	if err != nil || run.err != nil {
		return run.failure(err)
	}
	return resultsOf(states, missing, drawn)
}

// failure puts a request that failed before whatever came of it.
func (r *stateRun) failure(err error) outcome {
	if r.err != nil {
		return outcomeOf(nil, r.err)
	} else if problems, ok := errors.AsType[pillarErrors](err); ok {
		return outcome{result: append([]any{problems.Error()}, problems...), retcode: retcodePillar}
	}
	return outcome{result: value.From(rehearsal.Problems(err)), retcode: retcodeError}
}

// choose returns the named SLS files or, with no names, those of the highstate.
func (r *stateRun) choose(ctx context.Context, names []string, keywords *value.Map) ([]rehearsal.Selection, error) {
	saltenv, _ := keywords.At("saltenv").(string)
	own, _ := r.fleet.options.SaltEnv.(string)
	if saltenv = cmp.Or(saltenv, own); names != nil {
		saltenv = cmp.Or(saltenv, "base")
	}
	if err := r.prepare(ctx, saltenv, keywords, nil); err != nil {
		return nil, err
	} else if names != nil {
		return rehearsal.Select(nil, saltenv, names...), nil
	}
	return r.assigned(ctx)
}

func (r *stateRun) listAll(ctx context.Context, selected []rehearsal.Selection) {
	for _, selection := range selected {
		_, _ = r.List(ctx, selection.Env) // The run ends on r.err.
	}
}

func (r *stateRun) compile(ctx context.Context, selected []rehearsal.Selection) ([]*rehearsal.State, error) {
	r.listAll(ctx, selected)
	states, err := r.rehearsal.Compile(ctx, selected)
	r.fleet.noteSkipped(r.rehearsal.Skipped)
	return states, err
}

func (r *stateRun) show(ctx context.Context, function string, selected []rehearsal.Selection) outcome {
	var shown any
	var err error
	switch function {
	case "state.show_top":
		byEnv := value.NewMap()
		for _, selection := range selected {
			byEnv.Set(selection.Env, value.From(selection.Names))
		}
		shown = byEnv
	case "state.show_highstate", "state.show_sls":
		r.listAll(ctx, selected)
		shown, err = r.rehearsal.Render(ctx, selected)
		r.fleet.noteSkipped(r.rehearsal.Skipped)
	default:
		var states []*rehearsal.State
		states, err = r.compile(ctx, selected)
		items := []any{}
		for _, state := range states {
			if function != "state.show_states" {
				items = append(items, state.Low)
			} else if !slices.Contains(items, any(state.SLS)) {
				items = append(items, state.SLS)
			}
		}
		shown = items
	}
	if err != nil || r.note(sleep(ctx, r.left)) != nil || r.err != nil {
		return r.failure(err)
	}
	return outcome{result: shown}
}

// prepare fetches the master's options and, unless it is given one, a fresh pillar.
func (r *stateRun) prepare(ctx context.Context, saltenv string, keywords, pillar *value.Map) error {
	answer, err := r.ask(ctx, r.channel, "_master_opts", value.NewMap())
	if err != nil {
		return r.note(err)
	}
	options, _ := answer.(*value.Map)
	options = cmp.Or(options, value.NewMap())
	request := protocol.PillarRequest{Grains: r.grains(), PillarEnv: keywords.At("pillarenv")}
	request.Override, _ = keywords.At("pillar").(*value.Map)
	if saltenv != "" {
		request.SaltEnv = saltenv
		options.Set("saltenv", saltenv)
	}
	if r.topFile != "" {
		options.Set("state_top", "salt://"+r.topFile)
	}
	options.Set("test", keywords.At("test") == true)
	if pillar == nil {
		if pillar, err = r.requestPillar(ctx, request); err != nil {
			return r.note(err)
		}
		if problems, _ := pillar.At("_errors").([]any); len(problems) > 0 {
			return pillarErrors(problems)
		}
	}
	r.rehearsal = rehearsal.New(rehearsal.Minion{ID: r.id, Grains: request.Grains, Pillar: pillar, Options: options}, r.fileClient)
	return nil
}

// assigned joins what the top files and the master's tops give the minion.
func (r *stateRun) assigned(ctx context.Context) ([]rehearsal.Selection, error) {
	selected, err := r.rehearsal.Top(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := r.Request(ctx, "_master_tops", value.NewMap("opts", r.rehearsal.Opts()))
	tops, _ := answer.(*value.Map)
	for env, names := range tops.All() {
		selected = rehearsal.Select(selected, fmt.Sprint(env), words(names, strings.Fields)...)
	}
	return selected, err
}

func (f *Fleet) noteSkipped(files []string) {
	for _, file := range files {
		first := f.warnOnce("state runs leave out a file that needs a real machine to render", "file", file)
		if first && f.config.Observer.Skipped != nil {
			f.config.Observer.Skipped(file)
		}
	}
}
