package runners

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

type listJobsArgs struct {
	cacheChoice
	Outputter string             `arg:"outputter"`
	Metadata  *value.Map         `arg:"search_metadata"`
	Functions function.CommaList `arg:"search_function"`
	Targets   function.CommaList `arg:"search_target"`
	Start     string             `arg:"start_time"`
	End       string             `arg:"end_time"`
	progressChoice
}

func listJobs(ctx context.Context, e *env, a listJobsArgs) (any, error) {
	jobs, err := e.searchJobs(ctx, a)
	return withOutputter(a.Outputter, jobs), err
}

func (e *env) searchJobs(ctx context.Context, a listJobsArgs) (*value.Map, error) {
	earliest, startErr := parseTime(a.Start)
	latest, endErr := parseTime(a.End)
	if err := errors.Join(startErr, endErr); err != nil {
		return nil, err
	}
	jobs, err := e.summaries(ctx, a.cacheChoice)
	found := value.NewMap()
	for jid, entry := range jobs.All() {
		summary := entry.(*value.Map)
		started, _ := jobcache.StartTime(jid.(string))
		if started.Before(earliest) || a.End != "" && started.After(latest) || !sharesEntry(summary.At("Metadata"), a.Metadata) ||
			!matchesAny(summary.At("Function"), a.Functions) || !matchesAny(summary.At("Target"), a.Targets) {
			continue
		}
		found.Set(jid, summary)
	}
	return found, err
}

// matchesAny reports whether a text, or a member of a list, fits one of the globs. No globs fit everything.
func matchesAny(subject any, globs []string) bool {
	members, isList := subject.([]any)
	if !isList {
		members = []any{subject}
	}
	return len(globs) == 0 || slices.ContainsFunc(members, func(member any) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return pyval.Fnmatch(pyval.Str(member), glob) })
	})
}

func sharesEntry(metadata any, wanted *value.Map) bool {
	entries, _ := metadata.(*value.Map)
	for key, entry := range wanted.All() {
		if stored, has := entries.Get(key); has && pyval.Equal(stored, entry) {
			return true
		}
	}
	return wanted.Len() == 0
}

// parseTime reads a time in UTC, as job ids are. The empty text is the zero time.
func parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, date := range []string{"2006-01-02", "2006, Jan 2", "2006/01/02", "Jan 2 2006", "2 Jan 2006"} {
		for _, clock := range []string{"", " 15:04", " 15:04:05", "T15:04:05", "T15:04:05Z07:00"} {
			if at, err := time.Parse(date+clock, text); err == nil {
				return at, nil
			}
		}
	}
	return time.Time{}, function.BadArguments("%q is not a time such as '2026-03-16 19:00' or '2026, Mar 16 19:00'", text)
}

type latestArgs struct {
	Count       int  `arg:"count,required"`
	HideFindJob bool `arg:"filter_find_job" default:"true"`
	cacheChoice
	Outputter string `arg:"outputter"`
	progressChoice
}

func latestJobs(ctx context.Context, e *env, a latestArgs) (any, error) {
	jobs, err := e.searchJobs(ctx, listJobsArgs{cacheChoice: a.cacheChoice})
	latest := []any{}
	for jid, entry := range jobs.All() {
		if summary := entry.(*value.Map); !a.HideFindJob || summary.At("Function") != "saltutil.find_job" {
			summary.Set("JID", jid)
			latest = append(latest, summary)
		}
	}
	return withOutputter(a.Outputter, latest[max(len(latest)-max(a.Count, 0), 0):]), err
}

type lastRunArgs struct {
	cacheChoice
	Outputter string             `arg:"outputter"`
	Metadata  *value.Map         `arg:"metadata"`
	Functions function.CommaList `arg:"function"`
	Targets   function.CommaList `arg:"target"`
	progressChoice
}

func lastRun(ctx context.Context, e *env, a lastRunArgs) (any, error) {
	jobs, err := e.searchJobs(ctx, listJobsArgs{cacheChoice: a.cacheChoice, Metadata: a.Metadata, Functions: a.Functions, Targets: a.Targets})
	if jobs.Len() == 0 {
		return false, err
	}
	job, err := printJob(ctx, e, jidArgs{JID: jobs.Keys()[jobs.Len()-1].(string), cacheChoice: a.cacheChoice})
	return withOutputter(a.Outputter, job), err
}
