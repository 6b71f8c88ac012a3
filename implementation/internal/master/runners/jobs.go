package runners

import (
	"context"
	"errors"
	"io/fs"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

func jobsRunners() []*runner {
	return []*runner{
		function.New("jobs.active", "Ask every minion which jobs it is running.", activeJobs),
		function.New("jobs.lookup_jid", "Return what each minion returned for a job.", lookupJID),
		function.New("jobs.list_job", "Describe a job, with its returns.", listJob),
		function.New("jobs.print_job", "Describe a job under its id, with its returns.", printJob),
		function.New("jobs.exit_success", "Say for each minion whether a job succeeded.", exitSuccess),
		function.New("jobs.list_jobs", "List the jobs in the cache, or those that pass the given filters.", listJobs),
		function.New("jobs.list_jobs_filter", "List the latest jobs, oldest first.", latestJobs),
		function.New("jobs.last_run", "Describe the latest job that passes the given filters.", lastRun),
		function.New("jobs.export", "Write the returns of one job, or of all, in Salt's layout, so that Salt can read them.", exportJobs),
	}
}

// cacheChoice is the argument by which Salt's runners choose a job cache other than the master's own.
type cacheChoice struct {
	Source string `arg:"ext_source"`
}

type progressChoice struct {
	// Progress is accepted and has no effect: these runners have nothing slow to report on.
	Progress bool `arg:"display_progress"`
}

type jidArgs struct {
	JID string `arg:"jid,required"`
	cacheChoice
}

// storedJob is all that the cache has on one job. The load of an unknown job is nil.
type storedJob struct {
	jid     string
	load    *value.Map
	minions []string
	returns []jobcache.Return
	endTime string
	// whole maps minions to their returns as a returner has them, with every field.
	whole *value.Map
}

func (e *env) readJob(ctx context.Context, a jidArgs) (job storedJob, err error) {
	cache := jobcache.Open(e.config.CacheDir, e.config.HashType)
	if !jobcache.ValidJID(a.JID) {
		return job, function.BadArguments("%q is not a job id", a.JID)
	}
	job = storedJob{jid: a.JID, endTime: cache.EndTime(a.JID)}
	if job.load, err = cache.Load(a.JID); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return job, err
	}
	if job.minions, err = cache.Minions(a.JID); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return job, err
	}
	if job.returns, err = cache.Returns(a.JID); err == nil {
		err = e.addFromReturner(ctx, a.cacheChoice, &job)
	}
	return job, err
}

func summarise(jid string, load *value.Map) *value.Map {
	field := func(name string, fallback any) any {
		if given, has := load.Get(name); has {
			return given
		}
		return fallback
	}
	summary := value.NewMap("Function", field("fun", "unknown-function"), "Arguments", field("arg", []any{}),
		"Target", field("tgt", "unknown-target"), "Target-type", field("tgt_type", "list"), "User", field("user", "root"))
	for _, arg := range pyval.AsList(load.At("arg")) {
		if keywords, _ := arg.(*value.Map); keywords.At("__kwarg__") == true && keywords.Has("metadata") {
			summary.Set("Metadata", keywords.At("metadata"))
			break
		}
	}
	for _, path := range []string{"kwargs:metadata", "metadata"} {
		if metadata, has := pyval.Traverse(load, path, ""); has {
			summary.Set("Metadata", metadata)
		}
	}
	summary.Set("StartTime", startTime(jid))
	return summary
}

func startTime(jid string) string {
	if started, known := jobcache.StartTime(jid); known {
		return jobcache.FormatTime(started)
	}
	return ""
}

// describe adds the job's fields to a map, in Salt's order.
func (j storedJob) describe(description *value.Map) *value.Map {
	if j.load == nil {
		description.Set("Error", "Cannot contact returner or no job with this jid")
	} else {
		for name, field := range summarise(j.jid, j.load).All() {
			if name != "StartTime" {
				description.Set(name, field)
			}
		}
	}
	if len(j.minions) > 0 {
		description.Set("Minions", value.From(j.minions))
	}
	description.Set("StartTime", startTime(j.jid))
	results := value.NewMap()
	for _, answer := range j.returns {
		result := answer.Map()
		if answer.Out != "" {
			result.Set("out", answer.Out)
		}
		if whole, ok := j.whole.At(answer.Minion).(*value.Map); ok && whole.Has("return") {
			result = pyval.Merge(whole, result, "overwrite", false)
		}
		results.Set(answer.Minion, result)
	}
	description.Set("Result", results)
	if j.endTime != "" {
		description.Set("EndTime", j.endTime)
	}
	return description
}

type listJobArgs struct {
	jidArgs
	progressChoice
}

func listJob(ctx context.Context, e *env, a listJobArgs) (*value.Map, error) {
	job, err := e.readJob(ctx, a.jidArgs)
	return job.describe(value.NewMap("jid", a.JID)), err
}

func printJob(ctx context.Context, e *env, a jidArgs) (*value.Map, error) {
	job, err := e.readJob(ctx, a)
	return value.NewMap(a.JID, job.describe(value.NewMap())), err
}

type lookupArgs struct {
	jidArgs
	Returned bool `arg:"returned" default:"true"`
	Missing  bool `arg:"missing"`
	progressChoice
}

func lookupJID(ctx context.Context, e *env, a lookupArgs) (any, error) {
	job, err := e.readJob(ctx, a.jidArgs)
	results, returned, outputter := value.NewMap(), map[string]bool{}, ""
	for _, answer := range job.returns {
		returned[answer.Minion] = true
		if a.Returned {
			results.Set(answer.Minion, answer.Value)
		}
		if outputter == "" {
			outputter = answer.Out
		}
	}
	for _, minion := range job.minions {
		if a.Missing && !returned[minion] {
			results.Set(minion, "Minion did not return")
		}
	}
	return withOutputter(outputter, results), err
}

// exitSuccess also looks at the retcode. Salt does not, and so calls a failed state run a success.
func exitSuccess(ctx context.Context, e *env, a jidArgs) (*value.Map, error) {
	job, err := e.readJob(ctx, a)
	verdicts := value.NewMap()
	for _, minion := range job.minions {
		verdicts.Set(minion, false)
	}
	for _, answer := range job.returns {
		verdicts.Set(answer.Minion, pyval.Truthy(answer.Value) && localclient.Retcode(answer.Retcode) == 0)
	}
	return verdicts, err
}

func activeJobs(ctx context.Context, e *env, _ progressChoice) (*value.Map, error) {
	answers, err := e.ask(ctx, localclient.Job{Target: "*", Function: "saltutil.running"})
	if err != nil {
		return nil, err
	}
	active := value.NewMap()
	for _, answer := range answers {
		var running []*value.Map
		if value.Decode(answer.Value, &running) != nil {
			continue
		}
		for _, load := range running {
			jid := pyval.Str(load.At("jid"))
			job, seen := active.At(jid).(*value.Map)
			if !seen {
				stored, _ := e.readJob(ctx, jidArgs{JID: jid}) // a job that the cache lacks has no returns yet
				returned := []any{}
				for _, earlier := range stored.returns {
					returned = append(returned, earlier.Minion)
				}
				job = summarise(jid, load)
				job.Set("Running", []any{})
				job.Set("Returned", returned)
				active.Set(jid, job)
			}
			job.Set("Running", append(job.At("Running").([]any), value.NewMap(answer.Minion, load.At("pid"))))
		}
	}
	return active, nil
}

type exportArgs struct {
	JID string `arg:"jid"`
}

type exportCounts struct {
	Jobs    int `salt:"jobs"`
	Returns int `salt:"returns"`
}

func exportJobs(ctx context.Context, e *env, a exportArgs) (counts exportCounts, err error) {
	cache := jobcache.Open(e.config.CacheDir, e.config.HashType)
	jobs := []jobcache.Job{{JID: a.JID}}
	if a.JID == "" {
		if jobs, err = cache.List(); err != nil {
			return counts, err
		}
	} else if !cache.Has(a.JID) {
		return counts, function.BadArguments("the job cache has no job %s", a.JID)
	}
	for _, job := range jobs {
		added, err := cache.Export(job.JID)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return counts, err
		}
		counts.Jobs++
		counts.Returns += added
	}
	return counts, nil
}
