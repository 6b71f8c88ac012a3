package state

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

type pauseTarget struct {
	JID     string `arg:"jid,required"`
	StateID string `arg:"state_id"`
}

type pauseArgs struct {
	pauseTarget
	Duration int `arg:"duration"`
}

// PauseFunctions returns the functions that steer a run which is under way.
func PauseFunctions() []*execution.Func {
	return []*execution.Func{
		function.New("state.pause", "Have a job wait before a state, or before its next, for some seconds or until resumed.",
			func(_ context.Context, env *execution.Env, a pauseArgs) (any, error) {
				return nil, a.change(env, func(pauses *value.Map, id string) {
					pause := value.NewMap()
					if a.Duration > 0 {
						pause.Set("duration", int64(a.Duration))
					}
					pauses.Set(id, pause)
				})
			}),
		function.New("state.resume", "Let a job go on past one pause, or past all.",
			func(_ context.Context, env *execution.Env, a pauseTarget) (any, error) {
				return nil, a.change(env, func(pauses *value.Map, id string) {
					for _, paused := range pauses.Keys() {
						if paused == id || id == state.AllStates {
							pauses.Delete(paused)
						}
					}
				})
			}),
		function.New("state.soft_kill", "End a job before a state, or before its next.",
			func(_ context.Context, env *execution.Env, a pauseTarget) (any, error) {
				return nil, a.change(env, func(pauses *value.Map, id string) { pauses.Set(id, value.NewMap("kill", true)) })
			}),
	}
}

func (a pauseTarget) change(env *execution.Env, edit func(pauses *value.Map, id string)) error {
	if !jobcache.ValidJID(a.JID) {
		return function.BadArguments("%q is not a job id", a.JID)
	}
	cache := env.Config().CacheDir
	pauses, path := state.ReadPauses(cache, a.JID), filepath.Join(state.PauseDir(cache), a.JID)
	if edit(pauses, cmp.Or(a.StateID, state.AllStates)); pauses.Len() == 0 {
		return os.RemoveAll(path)
	}
	packed, err := value.Pack(pauses, value.Modern)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, packed, 0o644)
}
