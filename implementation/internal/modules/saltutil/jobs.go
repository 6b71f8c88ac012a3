package saltutil

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

func jobFunctions() []*execution.Func {
	signalling := execution.PreferDaemon(
		function.New("saltutil.signal_job", "Send a signal to a running job.", signalJob),
		function.New("saltutil.term_job", "End a running job, as SIGTERM would.", signalOne(syscall.SIGTERM)),
		function.New("saltutil.kill_job", "End a running job, as SIGKILL would.", signalOne(syscall.SIGKILL)),
	)
	return append(signalling,
		function.New("saltutil.term_all_jobs", "End every other running job, as SIGTERM would.", signalAll(syscall.SIGTERM)),
		function.New("saltutil.kill_all_jobs", "End every other running job, as SIGKILL would.", signalAll(syscall.SIGKILL)),
		execution.Getter("saltutil.running", "List the other jobs that are running.", func(env *execution.Env) []any {
			return describe(others(env, func(*execution.Job) bool { return true }))
		}),
		function.New("saltutil.is_running", "List the other running jobs whose function matches a glob.", isRunning),
		function.New("saltutil.find_job", "Return a running job, or an empty dictionary.", findJob),
		function.New("saltutil.find_cached_job", "Return a finished job's result, kept because of cache_jobs.", findCachedJob),
	)
}

type jidArg struct {
	JID string `arg:"jid,required"`
}

func (a jidArg) is(job *execution.Job) bool { return job.JID == a.JID }

func others(env *execution.Env, wanted func(*execution.Job) bool) []*execution.Job {
	return slices.DeleteFunc(append(env.Running(), env.Waiting()...), func(job *execution.Job) bool { return job.JID == env.Job.JID || !wanted(job) })
}

func describe(jobs []*execution.Job) []any {
	described := make([]any, len(jobs))
	for i, job := range jobs {
		described[i] = value.Clone(job.Data)
	}
	return described
}

func isRunning(_ context.Context, env *execution.Env, a struct {
	Function string `arg:"fun,required"`
}) ([]any, error) {
	return describe(others(env, func(job *execution.Job) bool { return pyval.Fnmatch(job.Function, a.Function) })), nil
}

func findJob(_ context.Context, env *execution.Env, a jidArg) (any, error) {
	return append(describe(others(env, a.is)), value.NewMap())[0], nil
}

func findCachedJob(_ context.Context, env *execution.Env, a jidArg) (any, error) {
	dir := filepath.Join(env.Config().CacheDir, "minion_jobs", filepath.Base(filepath.Clean("/"+a.JID)))
	packed, err := os.ReadFile(filepath.Join(dir, "return.p"))
	switch {
	case err == nil:
		return value.Unpack(packed)
	case !env.Config().CacheJobs:
		return "Local jobs cache directory not found; you may need to enable cache_jobs on this minion", nil
	}
	return "Local jobs cache directory " + dir + " not found", nil
}

type signalArgs struct {
	jidArg
	Signal int `arg:"sig,required"`
}

func signalJob(_ context.Context, env *execution.Env, a signalArgs) (string, error) {
	found := others(env, a.is)
	if len(found) == 0 {
		return "", nil
	}
	err := env.Signal(found[0], syscall.Signal(a.Signal))
	return fmt.Sprintf("Signal %d sent to job %s at pid %d", a.Signal, a.JID, found[0].PID), err
}

func signalOne(signal syscall.Signal) func(context.Context, *execution.Env, jidArg) (string, error) {
	return func(ctx context.Context, env *execution.Env, a jidArg) (string, error) {
		return signalJob(ctx, env, signalArgs{a, int(signal)})
	}
}

// signalAll lists the jobs here, where it knows which is its own, and lets each be signalled where it runs.
func signalAll(signal syscall.Signal) func(context.Context, *execution.Env, function.NoArgs) ([]any, error) {
	return func(ctx context.Context, env *execution.Env, _ function.NoArgs) ([]any, error) {
		reports := []any{}
		for _, job := range others(env, func(*execution.Job) bool { return true }) {
			report, err := env.Call(ctx, "saltutil.signal_job", function.Positional(job.JID, int(signal)))
			if err != nil {
				return nil, err
			}
			reports = append(reports, report)
		}
		return reports, nil
	}
}
