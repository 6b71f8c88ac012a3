package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/implementation/x/rehearsal"
)

// stateRun makes the requests of a real state run, and applies nothing.
type stateRun struct {
	*fileClient
	rehearsal *rehearsal.Run
}

// pillarErrors are those that a master reports inside a pillar.
type pillarErrors []any

func (pillarErrors) Error() string { return "Pillar failed to render with the following messages:" }

func (p *process) runStates(ctx context.Context, function string, args arguments, drawn cost) outcome {
	var names []string
	if mods := args.at(0, "mods"); mods != nil && function != "state.highstate" {
		names = words(mods, func(text string) []string { return strings.Split(text, ",") })
	} else if function == "state.sls" {
		return outcome{result: "state.sls needs the names of SLS files", retcode: retcodeError}
	}
	run := stateRun{fileClient: p.newFileClient(drawn.duration)}
	states, err := run.compile(ctx, names, args.keywords)
	missing := map[*rehearsal.State]string{}
	for _, state := range states {
		missing[state] = run.fetchSource(ctx, state)
	}
	if len(states) > 0 {
		run.finish(ctx)
	}
	if run.err != nil {
		return outcomeOf(nil, run.err)
	}
	if problems, ok := errors.AsType[pillarErrors](err); ok {
		return outcome{result: append([]any{problems.Error()}, problems...), retcode: retcodePillar}
	} else if err != nil {
		return outcome{result: value.From(rehearsal.Problems(err)), retcode: retcodeError}
	}
	if states == nil {
		return nothingAssigned()
	}
	return resultsOf(states, missing, drawn)
}

// compile returns the states of the named SLS files or, with no names, of the highstate. They are nil if nothing is
// assigned to the minion.
func (r *stateRun) compile(ctx context.Context, names []string, keywords *value.Map) ([]*rehearsal.State, error) {
	saltenv, _ := keywords.At("saltenv").(string)
	if names != nil {
		saltenv = cmp.Or(saltenv, "base")
	}
	if err := r.prepare(ctx, saltenv, keywords); err != nil {
		return nil, err
	}
	selected := rehearsal.Select(nil, saltenv, names...)
	if names == nil {
		var err error
		if selected, err = r.assigned(ctx); err != nil || len(selected) == 0 {
			return nil, err
		}
		r.syncExtensions(ctx, selected)
	}
	for _, selection := range selected {
		if _, err := r.List(ctx, selection.Env); err != nil {
			return nil, err
		}
	}
	states, err := r.rehearsal.Compile(ctx, selected)
	r.fleet.noteSkipped(r.rehearsal.Skipped)
	return append([]*rehearsal.State{}, states...), err
}

// prepare fetches the master's options and a fresh pillar.
func (r *stateRun) prepare(ctx context.Context, saltenv string, keywords *value.Map) error {
	answer, err := r.ask(ctx, "_master_opts", value.NewMap())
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
	options.Set("test", keywords.At("test") == true)
	pillar, err := r.requestPillar(ctx, request)
	if err != nil {
		return r.note(err)
	}
	if problems, _ := pillar.At("_errors").([]any); len(problems) > 0 {
		return pillarErrors(problems)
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

// syncExtensions fetches custom modules, and loads none of them.
func (r *stateRun) syncExtensions(ctx context.Context, selected []rehearsal.Selection) {
	for _, kind := range r.fleet.release.extensionKinds() {
		for _, selection := range selected {
			paths, _ := r.names(ctx, "_file_list", selection.Env, "") // The run ends on r.err.
			r.cacheEach(ctx, selection.Env, slices.DeleteFunc(paths, func(path string) bool {
				return !strings.HasPrefix(path, kind+"/") || !strings.HasSuffix(path, ".py")
			}))
		}
	}
}

func (r *stateRun) cacheEach(ctx context.Context, env string, paths []string) {
	for _, path := range paths {
		_, _, _ = r.cache(ctx, env, path, false) // The run ends on r.err.
	}
}

func (f *Fleet) noteSkipped(files []string) {
	for _, file := range files {
		if _, told := f.skipped.LoadOrStore(file, true); told {
			continue
		}
		if f.config.Observer.Skipped != nil {
			f.config.Observer.Skipped(file)
		}
		f.config.Logger.Warn("state runs leave out a file that needs a real machine to render", "file", file)
	}
}
