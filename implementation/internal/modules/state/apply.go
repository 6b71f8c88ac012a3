package state

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// scope is the arguments that narrow a run, or prepare for it.
type scope struct {
	Exclude   any                `arg:"exclude"`
	Whitelist function.CommaList `arg:"whitelist,keyword"`
	SyncMods  function.CommaList `arg:"sync_mods,keyword"`
}

type highstateArgs struct {
	options
	scope
}

type applyArgs struct {
	Mods function.CommaList `arg:"mods"`
	highstateArgs
}

type slsArgs struct {
	Mods function.CommaList `arg:"mods,required"`
	highstateArgs
}

func (s *session) apply(ctx context.Context, a applyArgs) (any, error) {
	if len(a.Mods) == 0 {
		return s.highstate(ctx, a.highstateArgs)
	}
	return s.sls(ctx, slsArgs(a))
}

func (s *session) test(ctx context.Context, a applyArgs) (any, error) {
	s.Env = s.Env.WithTest(true)
	return s.apply(ctx, a)
}

func (s *session) sls(ctx context.Context, a slsArgs) (any, error) {
	if err := refuseDisabled(s.Env, a.Mods); err != nil {
		return nil, err
	}
	for _, kind := range a.SyncMods {
		if err := s.sync(ctx, strings.Replace(kind, "True", "all", 1), s.Env.Saltenv("")); err != nil {
			return nil, err
		}
	}
	high, err := s.load(ctx, a.Mods)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, high, a.Exclude)
}

func (s *session) load(ctx context.Context, names []string) (*state.High, error) {
	// Where files are named, Salt's templates see the environment that they default to.
	env, err := s.Env.WithOptions(value.NewMap("saltenv", s.Env.Saltenv("")))
	if err != nil {
		return nil, err
	}
	s.Env = env
	return s.tree.Load(ctx, state.Selection{Env: s.Env.Saltenv(""), Names: names})
}

func (s *session) highstate(ctx context.Context, a highstateArgs) (any, error) {
	if refuseDisabled(s.Env, []string{"highstate"}) != nil {
		return value.NewMap("name", "Salt highstate run is disabled. To re-enable, run state.enable highstate",
			"result", "False", "comment", "Disabled"), nil
	}
	return s.top(ctx, topArgs{highstateArgs: a})
}

type topArgs struct {
	Path string `arg:"topfn,required"`
	highstateArgs
}

func (s *session) top(ctx context.Context, a topArgs) (any, error) {
	selected, err := s.assigned(ctx, a.Path)
	if _, unreadable := errors.AsType[*state.TopRenderError](err); unreadable {
		return s.nothingToApply(err.Error()), nil
	} else if err != nil {
		return nil, err
	}
	if len(selected) == 0 {
		return s.nothingToApply("No Top file or master_tops data matches found. Please see master log for details."), nil
	}
	var envs []string
	for i, selection := range selected {
		envs = append(envs, selection.Env)
		selected[i].Names = slices.DeleteFunc(selection.Names, func(name string) bool {
			return len(a.Whitelist) > 0 && !slices.Contains(a.Whitelist, name)
		})
	}
	if !s.Env.Settings().AutoloadDynamicModules.Off {
		if err := s.sync(ctx, "all", envs); err != nil {
			return nil, err
		}
	}
	high, err := s.tree.Load(ctx, selected...)
	if err != nil {
		return nil, err
	}
	if high.Data.Len() == 0 {
		return s.nothingToApply("No states found for this minion"), nil
	}
	return s.run(ctx, high, a.Exclude)
}

func (s *session) nothingToApply(comment string) *value.Map {
	s.job.SetRetcode(retcodeStateFailure)
	return value.NewMap("no_|-states_|-states_|-None",
		value.NewMap("result", false, "comment", comment, "name", "No States", "changes", value.NewMap(), "__run_num__", int64(0)))
}

func (s *session) run(ctx context.Context, high *state.High, exclude any) (any, error) {
	if excluded, ok := exclude.([]any); ok {
		high.Exclude(excluded)
	} else if exclude != nil {
		for name := range strings.SplitSeq(pyval.Str(exclude), ",") {
			high.Exclude([]any{strings.TrimSpace(name)})
		}
	}
	chunks, err := high.Compile(s.DisabledRequisites()...)
	if err != nil {
		return nil, err
	}
	return s.conclude(chunks, s.Run(ctx, chunks)), nil
}

// conclude sets the return code, and for a terse run drops the states that had nothing to do.
func (s *session) conclude(chunks []*state.Chunk, results *value.Map) *value.Map {
	s.job.SetRetcode(0)
	if !state.Succeeded(chunks, results) {
		s.job.SetRetcode(retcodeStateFailure)
	}
	if pyval.Truthy(s.Terse) || s.Env.Settings().StateData == "terse" {
		for _, tag := range results.Keys() {
			if result := results.At(tag).(*value.Map); result.At("result") == true && !pyval.Truthy(result.At("changes")) {
				results.Delete(tag)
			}
		}
	}
	return results
}

type slsIDArgs struct {
	ID   string             `arg:"id_,required"`
	Mods function.CommaList `arg:"mods,required"`
	options
}

func (s *session) slsID(ctx context.Context, a slsIDArgs) (any, error) {
	high, err := s.load(ctx, a.Mods)
	if err != nil {
		return nil, err
	}
	chunks, err := high.Compile(s.DisabledRequisites()...)
	if err != nil {
		return nil, err
	}
	results := s.RunID(ctx, chunks, a.ID)
	if results.Len() == 0 {
		return nil, function.BadArguments("No matches for ID '%s' found in SLS '%s' within saltenv '%s'",
			a.ID, strings.Join(a.Mods, ","), s.Env.Saltenv(""))
	}
	return s.conclude(chunks, results), nil
}

type singleArgs struct {
	Function string `arg:"fun,required"`
	Name     any    `arg:"name,required"`
	// All other keywords, force among them, belong to the state.
	Test       *bool      `arg:"test"`
	Queue      any        `arg:"queue"`
	Concurrent bool       `arg:"concurrent,keyword"`
	Saltenv    string     `arg:"saltenv,keyword"`
	Pillarenv  string     `arg:"pillarenv,keyword"`
	Pillar     any        `arg:"pillar,keyword"`
	Extra      *value.Map `arg:"**kwargs"`
}

func (a singleArgs) common() options {
	return options{
		Test: a.Test, Queue: a.Queue, Concurrent: a.Concurrent, Saltenv: a.Saltenv, Pillarenv: a.Pillarenv, Pillar: a.Pillar,
		Force: true, Extra: value.NewMap("pillar_enc", a.Extra.At("pillar_enc")),
	}
}

func (s *session) single(ctx context.Context, a singleArgs) (any, error) {
	module, name, dotted := strings.Cut(a.Function, ".")
	if !dotted {
		s.job.SetRetcode(retcodeCompileError)
		return "Invalid function passed", nil
	}
	low := a.Extra.Clone()
	for key, v := range value.NewMap("state", module, "fun", name, "__id__", a.Name, "name", a.Name).All() {
		low.Set(key, v)
	}
	return s.runLow(ctx, low)
}

func (s *session) runLow(ctx context.Context, low *value.Map) (*value.Map, error) {
	chunks := []*state.Chunk{state.NewChunk(low)}
	if err := s.Check(chunks[0]); err != nil {
		return nil, err
	}
	s.NestSubstates = true
	return s.conclude(chunks, s.Run(ctx, chunks)), nil
}

type dataArgs struct {
	Data *value.Map `arg:"data,required"`
	options
}

func (s *session) low(ctx context.Context, a dataArgs) (any, error) {
	for _, key := range []string{"state", "fun", "name"} {
		if a.Data == nil || !a.Data.Has(key) {
			return nil, state.Errors{`Missing "` + key + `" data`}
		}
	}
	results, err := s.runLow(ctx, a.Data)
	if err != nil {
		return nil, err
	}
	return results.At(state.NewChunk(a.Data).Tag()), nil
}

func (s *session) high(ctx context.Context, a dataArgs) (any, error) {
	if a.Data == nil {
		return nil, state.Errors{"High data is not a dictionary and is invalid"}
	}
	return s.run(ctx, state.NewHigh(value.Clone(a.Data).(*value.Map)), nil)
}

type templateArgs struct {
	Template string `arg:"tem,required"`
	options
}

func (s *session) template(ctx context.Context, a templateArgs) (any, error) {
	path := strings.TrimSuffix(a.Template, ".sls") + ".sls"
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, state.Errors{"Specified SLS " + path + " on local filesystem cannot be found."}
	}
	return s.runFile(ctx, state.File{Env: s.Env.Saltenv(""), Path: path, SLS: path, Text: text})
}

func (s *session) templateText(ctx context.Context, a templateArgs) (any, error) {
	return s.runFile(ctx, state.File{Env: s.Env.Saltenv(""), Path: "<template-str>", Text: []byte(a.Template)})
}

func (s *session) runFile(ctx context.Context, file state.File) (any, error) {
	high, err := s.tree.LoadFile(ctx, file)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, high, nil)
}
