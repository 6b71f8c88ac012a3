package minion

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/modules/sys"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// Result is the outcome of one function.
type Result struct {
	Value     any
	Retcode   int
	Outputter string
	// Err is set when the function failed or does not exist; Value is then nil.
	Err error
	// Usage is the function's documentation, set when the arguments did not fit it.
	Usage string
	// Suggestions is set for a missing function whose name starts those of others: their documentation, and the error.
	Suggestions *value.Map
}

// execute runs the function that a job names. published tells a function that takes any keyword about the job.
func (c *core) execute(ctx context.Context, env *execution.Env, name string, args function.Args, published *value.Map) Result {
	f, err := c.functions.Lookup(name)
	if err != nil {
		return Result{Retcode: 1, Outputter: "nested", Err: err, Suggestions: c.suggest(name, err)}
	}
	if err := c.checkBlackout(name); err != nil {
		return Result{Retcode: 1, Outputter: "nested", Err: err}
	}
	ctx = subprocess.WithOwnEnvironment(ctx)
	if published != nil && f.Signature().Keywords != "" {
		args.Keywords = args.Keywords.Clone()
		for key, v := range published.All() {
			args.Keywords.Set("__pub_"+pyval.Str(key), value.Clone(v))
		}
	}
	result, err := f.Call(ctx, env, args)
	if err != nil {
		failure := Result{Retcode: 1, Outputter: "nested", Err: err}
		if misfit, ok := errors.AsType[*function.ArgumentError](err); ok && misfit.Usage {
			failure.Usage = sys.Entry{Name: f.Name, Doc: f.Doc, Signature: f.Signature}.Usage()
		}
		return failure
	}
	retcode := env.Retcode()
	if retcode == 0 && reportsFailure(result) {
		retcode = 1
	}
	return Result{Value: result, Retcode: retcode, Outputter: f.Outputter}
}

func (c *core) suggest(name string, missing error) *value.Map {
	docs := value.NewMap()
	for _, entry := range sys.Describe(c.functions) {
		if strings.HasPrefix(entry.Name, name) {
			docs.Set(entry.Name, entry.Usage())
		}
	}
	if docs.Len() == 0 {
		return nil
	}
	docs.Set(name, missing.Error())
	return docs
}

func reportsFailure(result any) bool {
	report, _ := result.(*value.Map)
	return slices.ContainsFunc([]string{"result", "success"}, func(key string) bool {
		return report.Has(key) && !pyval.Truthy(report.At(key))
	})
}

// checkBlackout enforces minion_blackout, by which an operator freezes a minion through its pillar or grains.
func (c *core) checkBlackout(name string) error {
	for _, source := range []*value.Map{c.Pillar(), c.Grains()} {
		if c.bus == nil || !pyval.Truthy(source.At("minion_blackout")) {
			continue
		}
		if allowed, _ := source.At("minion_blackout_whitelist").([]any); name == "saltutil.refresh_pillar" || pyval.Contains(allowed, name) {
			return nil
		}
		return function.BadArguments("Minion in blackout mode. Set 'minion_blackout' to False in pillar or grains to " +
			"resume operations. Only saltutil.refresh_pillar allowed in blackout mode.")
	}
	return nil
}

// forMaster returns the result as the master gets it: a failure becomes the text that Salt's minion sends.
func (r Result) forMaster(name string) any {
	missing, isMissing := errors.AsType[*function.NotAvailableError](r.Err)
	_, isArgument := errors.AsType[*function.ArgumentError](r.Err)
	_, isCrash := errors.AsType[*function.CrashError](r.Err)
	switch {
	case r.Err == nil:
		return r.Value
	case r.Suggestions != nil:
		return r.Suggestions
	case isMissing && missing.Name == name:
		return missing.Error()
	case r.Usage != "":
		return fmt.Sprintf("Passed invalid arguments to %s: %v\n\n%s", name, r.Err, r.Usage)
	case isArgument:
		return fmt.Sprintf("ERROR executing '%s': %v", name, r.Err)
	case isCrash:
		return "The minion function caused an exception: " + r.Err.Error()
	}
	return "ERROR: " + r.Err.Error()
}

// cacheResult keeps a return for saltutil.find_cached_job, if cache_jobs asks for that.
func (c *core) cacheResult(jid string, load *value.Map) {
	if !c.cfg.CacheJobs || !jobcache.ValidJID(jid) {
		return
	}
	packed, err := value.Pack(load, value.Modern)
	if err == nil {
		err = atomicfile.Write(filepath.Join(c.cfg.CacheDir, "minion_jobs", jid, "return.p"), packed, 0o600)
	}
	if err != nil {
		slog.Warn("A result was not cached", "jid", jid, "error", err)
	}
}
