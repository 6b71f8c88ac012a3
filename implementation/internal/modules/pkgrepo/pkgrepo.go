// Package pkgrepo manages the repositories of apt and dnf. Its functions belong to the module pkg.
package pkgrepo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// A repository is what was asked for, and the files as they were when it was opened.
type repository interface {
	list() *value.Map
	// current describes it, or is empty. goal is what it would say once configured.
	current() *value.Map
	goal() *value.Map
	exists() bool
	settled() bool
	configure(ctx context.Context, saltenv string) error
	remove(ctx context.Context) error
}

func isDebian(env *execution.Env) bool { return env.Grains().At("os_family") == "Debian" }

func open(ctx context.Context, env *execution.Env, name string, keywords *value.Map) (repository, error) {
	if family := env.Grains().At("os_family"); family == "RedHat" {
		return openDnf(name, keywords)
	} else if !isDebian(env) {
		return nil, fmt.Errorf("Repositories are not available for the os_family %s; there are apt (Debian) and dnf (RedHat)", pyval.Str(family))
	}
	return openApt(ctx, env, name, keywords)
}

type repoArgs struct {
	Name    string `arg:"repo,required"`
	Saltenv string `arg:"saltenv"`
	state.Extra
}

var editing sync.Mutex

func onRepository(name, doc string, fn func(context.Context, repository, repoArgs) (any, error)) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, env *execution.Env, a repoArgs) (any, error) {
		editing.Lock()
		defer editing.Unlock()
		r, err := open(ctx, env, a.Name, a.Keywords)
		if err != nil {
			return nil, err
		}
		return fn(ctx, r, a)
	})
}

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("pkg.list_repos", "Describe the repositories.", func(ctx context.Context, env *execution.Env, a state.Extra) (any, error) {
			r, err := open(ctx, env, "", a.Keywords)
			if err != nil {
				return nil, err
			}
			return r.list(), nil
		}),
		onRepository("pkg.get_repo", "Describe a repository.", func(_ context.Context, r repository, _ repoArgs) (any, error) { return r.current(), nil }),
		onRepository("pkg.mod_repo", "Add or change a repository.", func(ctx context.Context, r repository, a repoArgs) (any, error) {
			return value.NewMap(a.Name, r.goal()), r.configure(ctx, a.Saltenv)
		}),
		onRepository("pkg.del_repo", "Remove a repository.", func(ctx context.Context, r repository, a repoArgs) (any, error) {
			if !r.exists() {
				return nil, fmt.Errorf("Repo %s doesn't exist", a.Name)
			}
			return fmt.Sprintf("Repo '%s' has been removed.", a.Name), r.remove(ctx)
		}),
	}
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("pkgrepo.managed", "Keep a repository of apt or dnf, with its key.", managed),
		state.New("pkgrepo.absent", "Remove a repository of apt or dnf.", absent),
	}
}

const testWarning = " This may cause pkg states to behave differently than stated if this action is repeated without test=True, " +
	"due to the differences in the configured repositories."

type stateArgs struct {
	state.Named
	PPA       string `arg:"ppa"`
	Copr      string `arg:"copr"`
	UseAptKey bool   `arg:"aptkey" default:"true"`
	state.Extra
}

func (a stateArgs) repo(call *state.Call) string {
	if a.PPA != "" && isDebian(call.Env) && call.Grains().At("os") != "Debian" {
		return "ppa:" + strings.TrimPrefix(a.PPA, "ppa:")
	} else if a.Copr != "" && !isDebian(call.Env) {
		return "copr:" + strings.TrimPrefix(a.Copr, "copr:")
	}
	return a.Name
}

func differences(before, after *value.Map, keys []any) (result state.Result) {
	for _, key := range keys {
		if !pyval.Equal(before.At(key), after.At(key)) {
			result = result.With(pyval.Str(key), value.NewMap("new", after.At(key), "old", before.At(key)))
		}
	}
	return result
}

func managed(ctx context.Context, call *state.Call, a stateArgs) (result state.Result, err error) {
	keywords, name := a.Keywords, a.repo(call)
	switch {
	case keywords.Has("repo"):
		return state.Failed("'repo' is not a supported argument for this state. The 'name' argument is probably what was intended."), nil
	case keywords.At("enabled") != nil && keywords.At("disabled") != nil:
		return state.Failed("Only one of enabled/disabled is allowed"), nil
	case isDebian(call.Env):
		keywords.Set("aptkey", a.UseAptKey)
	default:
		keywords.Set("name", cmp.Or[any](keywords.At("humanname"), a.Name))
		keywords.Set("enabled", !pyval.Truthy(keywords.At("disabled")) && !slices.Contains([]any{false, int64(0), "0"}, keywords.At("enabled")))
		keywords.Delete("humanname")
		keywords.Delete("disabled")
	}
	before, err := open(ctx, call.Env, name, keywords)
	if err != nil || before.settled() {
		return state.Done("Package repo '%s' already configured", a.Name), err
	}
	old, now := before.current(), before.goal()
	if !call.Test {
		_, err = call.Call(ctx, "pkg.mod_repo", function.Args{Positional: []any{name}, Keywords: keywords}.With("saltenv", call.FileEnv))
		after, unread := open(ctx, call.Env, name, keywords)
		if unread != nil {
			return result, unread
		}
		now = after.current()
	}
	if result = differences(old, now, before.goal().Keys()); old.Len() == 0 && result.Changed() || err == nil && !result.Changed() {
		result = state.Result{}.With("repo", name)
	}
	if result.Comment = fmt.Sprintf("Configured package repo '%s'", a.Name); call.Test {
		result.Outcome, result.Comment = state.WouldChange, fmt.Sprintf("Package repo '%s' would be configured.", a.Name)+testWarning
	} else if err != nil {
		err = fmt.Errorf("Failed to configure repo '%s': %w", a.Name, err)
	}
	return result, err
}

func absent(ctx context.Context, call *state.Call, a stateArgs) (state.Result, error) {
	name := a.repo(call)
	r, err := open(ctx, call.Env, name, a.Keywords)
	switch err = cmp.Or(err, call.Refuse("keyid_ppa")); {
	case err != nil || !r.exists():
		return state.Done("Package repo %s is absent", name), err
	case call.Test:
		return state.Pending("Package repo '%s' will be removed.%s", name, testWarning), nil
	}
	result, err := statecall.Change(ctx, call, "pkg.del_repo", function.Args{Positional: []any{name}, Keywords: a.Keywords},
		state.Done("Removed repo %s", name).With("repo", name))
	if key := a.Keywords.At("keyid"); err == nil && key != nil {
		if _, err = systool.Run(ctx, "apt-key", "del", pyval.Str(key)); err == nil {
			result.Comment += ", and keyid " + pyval.Str(key)
			result = result.With("keyid", key)
		}
	}
	return result, err
}
