package state

import (
	"context"
	"errors"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

func (s *session) showTop(ctx context.Context, _ options) (any, error) {
	selected, err := s.assigned(ctx, "")
	byEnv := value.NewMap()
	for _, selection := range selected {
		byEnv.Set(selection.Env, value.From(selection.Names))
	}
	return byEnv, err
}

func (s *session) loadAssigned(ctx context.Context) (*state.High, error) {
	selected, err := s.assigned(ctx, "")
	if err != nil {
		return nil, err
	}
	return s.tree.Load(ctx, selected...)
}

func (s *session) showHighstate(ctx context.Context, _ options) (any, error) {
	high, err := s.loadAssigned(ctx)
	if err != nil {
		return nil, err
	}
	return high.Data, nil
}

func (s *session) compileAssigned(ctx context.Context) ([]*state.Chunk, error) {
	high, err := s.loadAssigned(ctx)
	if err != nil {
		return nil, err
	}
	return high.Compile(s.DisabledRequisites()...)
}

func lowData(chunks []*state.Chunk) []any {
	lows := make([]any, len(chunks))
	for i, chunk := range chunks {
		lows[i] = chunk.Low
	}
	return lows
}

func (s *session) showLowstate(ctx context.Context, _ options) (any, error) {
	chunks, err := s.compileAssigned(ctx)
	return lowData(chunks), err
}

func (s *session) showStates(ctx context.Context, _ options) (any, error) {
	chunks, err := s.compileAssigned(ctx)
	names := []string{}
	for _, chunk := range chunks {
		if !slices.Contains(names, chunk.SLS) {
			names = append(names, chunk.SLS)
		}
	}
	return names, err
}

type usage struct {
	Used        []string `salt:"used"`
	Unused      []string `salt:"unused"`
	CountAll    int      `salt:"count_all"`
	CountUsed   int      `salt:"count_used"`
	CountUnused int      `salt:"count_unused"`
}

func (s *session) showUsage(ctx context.Context, _ options) (any, error) {
	selected, err := s.assigned(ctx, "")
	if err != nil {
		return nil, err
	}
	envs, err := s.tree.Envs(ctx)
	byEnv := value.NewMap()
	for _, env := range envs {
		names, err := s.tree.Names(ctx, env)
		if err != nil {
			return nil, err
		}
		u := usage{Used: []string{}, Unused: []string{}}
		for _, name := range names {
			if slices.ContainsFunc(selected, func(s state.Selection) bool { return s.Env == env && slices.Contains(s.Names, name) }) {
				u.Used = append(u.Used, name)
			} else {
				u.Unused = append(u.Unused, name)
			}
		}
		u.CountAll, u.CountUsed, u.CountUnused = len(names), len(u.Used), len(u.Unused)
		byEnv.Set(env, value.From(u))
	}
	return byEnv, err
}

type showArgs struct {
	Mods function.CommaList `arg:"mods,required"`
	options
}

// loadVerified leaves extend, exclude and the reverse requisites as written, as Salt shows them.
func (s *session) loadVerified(ctx context.Context, names []string) (*state.High, error) {
	high, err := s.load(ctx, names)
	if err != nil {
		return nil, err
	}
	return high, high.Verify()
}

func (s *session) showSLS(ctx context.Context, a showArgs) (any, error) {
	high, err := s.loadVerified(ctx, a.Mods)
	if err != nil {
		return nil, err
	}
	return high.Data, nil
}

func (s *session) showLowSLS(ctx context.Context, a showArgs) (any, error) {
	high, err := s.loadVerified(ctx, a.Mods)
	if err != nil {
		return nil, err
	}
	return lowData(high.Chunks()), nil
}

func (s *session) slsExists(ctx context.Context, a showArgs) (any, error) {
	_, err := s.loadVerified(ctx, a.Mods)
	if _, broken := errors.AsType[state.Errors](err); broken {
		s.job.SetRetcode(retcodeCompileError)
		return false, nil
	}
	return true, err
}

type idExistsArgs struct {
	IDs function.CommaList `arg:"ids,required"`
	showArgs
}

func (s *session) idExists(ctx context.Context, a idExistsArgs) (any, error) {
	high, err := s.loadVerified(ctx, a.Mods)
	if err != nil {
		return nil, err
	}
	return !slices.ContainsFunc(a.IDs, func(id string) bool { return !high.Data.Has(id) }), nil
}
