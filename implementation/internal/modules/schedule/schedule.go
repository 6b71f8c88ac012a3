// Package schedule manages a minion's scheduled jobs.
//
// Under salt-call its functions act on the running daemon. With none running they act on the saved file.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/execution/schedule"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/section"
	"github.com/saltsim/saltsim/implementation/value"
)

const scheduleFile = "_schedule.conf"

// Functions returns the schedule.* functions.
func Functions() []*execution.Func {
	return execution.PreferDaemon(
		function.New("schedule.list", "Show the schedule.", scheduleList),
		function.New("schedule.is_enabled", "Return a job's definition, or whether the schedule is enabled.", scheduleIsEnabled),
		function.New("schedule.build_schedule_item", "Return the entry that schedule.add would make.", scheduleBuild),
		function.New("schedule.add", "Add a job. Its options are keywords, with job_args and job_kwargs for the function.", scheduleAdd),
		function.New("schedule.modify", "Replace a job's options.", scheduleModify),
		function.New("schedule.delete", "Remove a job.", scheduleDelete),
		function.New("schedule.purge", "Remove every job that does not come from pillar.", schedulePurge),
		function.New("schedule.enable_job", "Enable a job.", switchJob(true)),
		function.New("schedule.disable_job", "Disable a job.", switchJob(false)),
		function.New("schedule.enable", "Enable the whole schedule.", switchSchedule(true)),
		function.New("schedule.disable", "Disable the whole schedule.", switchSchedule(false)),
		function.New("schedule.save", "Save the jobs that do not come from pillar.", scheduleSave),
		function.New("schedule.reload", "Reload the schedule from pillar and from the configuration files.", scheduleReload),
		function.New("schedule.run_job", "Run a job now.", scheduleRunJob),
		function.New("schedule.show_next_fire_time", "Return when a job will next run.", scheduleNextTime),
		function.New("schedule.job_status", "Return a job with when it ran and will run.", scheduleJobStatus),
	)
}

func scheduleEntries(env *execution.Env, where string) *value.Map {
	current, _ := env.Schedule()
	entries := current.Entries(where != "pillar", where != "opts")
	for name, entry := range entries.All() {
		if job, ok := entry.(*value.Map); ok && !schedule.IsGlobal(name) {
			if !job.Has("enabled") {
				job.Set("enabled", true)
			}
			if !job.Has("name") {
				job.Set("name", name)
			}
		}
	}
	return entries
}

func scheduleList(_ context.Context, env *execution.Env, a struct {
	ShowAll      bool   `arg:"show_all"`
	ShowDisabled bool   `arg:"show_disabled" default:"true"`
	Where        string `arg:"where"`
	ReturnYAML   bool   `arg:"return_yaml" default:"true"`
	Offline      bool   `arg:"offline"`
}) (any, error) {
	entries := scheduleEntries(env, a.Where)
	file, _ := config.Read(env.Config().DropInPath(scheduleFile), "")
	saved, _ := file.At("schedule").(*value.Map)
	for _, name := range entries.Keys() {
		job, ok := entries.At(name).(*value.Map)
		switch {
		case !ok || schedule.IsGlobal(name):
		case isInternal(name) && !a.ShowAll, !a.ShowDisabled && !pyval.Truthy(job.At("enabled")):
			entries.Delete(name)
		case a.ReturnYAML:
			job.Set("saved", saved.Has(name))
		}
	}
	if a.ReturnYAML {
		return section.Dump("schedule", entries), nil
	}
	return entries, nil
}

func isInternal(name any) bool { return strings.HasPrefix(pyval.Str(name), "__") }

func scheduleIsEnabled(_ context.Context, env *execution.Env, a struct {
	Name string `arg:"name"`
}) (any, error) {
	found, ok := scheduleEntries(env, "").Get(cmp.Or(a.Name, "enabled"))
	switch {
	case ok:
		return found, nil
	case a.Name == "":
		return true, nil
	}
	return value.NewMap(), nil
}

type persistArgs struct {
	Persist bool `arg:"persist,keyword" default:"true"`
	// Offline needs no handling: without a daemon these functions work on the saved schedule anyway.
	Offline bool `arg:"offline,keyword"`
	section.ChangeArgs
}

// apply changes the configured schedule, saves it if asked to, and returns done with its changes.
func (a persistArgs) apply(env *execution.Env, done section.Outcome, changes *value.Map, change func(*value.Map)) (section.Outcome, error) {
	current, _ := env.Schedule()
	done.Changes = changes
	return done, current.Edit(func(configured *value.Map) (err error) {
		change(configured)
		if a.Persist {
			_, err = section.Save(env, scheduleFile, "schedule", configured)
		}
		return err
	})
}

type jobArgs struct {
	section.NameArg
	persistArgs
}

// build makes a schedule entry of the keywords.
func (a jobArgs) build(env *execution.Env) (*value.Map, error) {
	entry := value.NewMap("function", nil, "maxrunning", 1, "name", a.Name, "enabled", true, "jid_include", true)
	for option := range strings.FieldsSeq("function seconds minutes hours days return_job metadata job_args job_kwargs " +
		"maxrunning enabled jid_include splay range when once once_fmt cron returner after return_config return_kwargs " +
		"until run_on_start skip_during_range") {
		if setting, given := a.Rest.Get(option); given {
			entry.Set(strings.TrimPrefix(option, "job_"), setting)
		}
	}
	if _, ok := entry.At("args").([]any); !ok && entry.Has("args") {
		return nil, errors.New("job_args is not a list. please correct and try again.")
	}
	if _, ok := entry.At("kwargs").(*value.Map); !ok && entry.Has("kwargs") {
		return nil, errors.New("job_kwargs is not a dict. please correct and try again.")
	}
	return entry, schedule.Validate(entry, schedule.Whens(env.Grains(), env.Pillar()))
}

func scheduleBuild(_ context.Context, env *execution.Env, a jobArgs) (any, error) {
	entry, err := a.build(env)
	if err != nil {
		return section.Failed("%v", err), nil
	}
	return entry, nil
}

func scheduleAdd(_ context.Context, env *execution.Env, a jobArgs) (section.Outcome, error) {
	entry, err := a.build(env)
	switch {
	case scheduleEntries(env, "").Has(a.Name) || schedule.IsGlobal(a.Name):
		return section.Failed("Job %s already exists in schedule.", a.Name), nil
	case err != nil:
		return section.Failed("%v", err), nil
	case a.Test:
		return section.Succeeded("Job: %s would be added to schedule.", a.Name), nil
	}
	return a.apply(env, section.Succeeded("Added job: %s to schedule.", a.Name), value.NewMap(a.Name, "added"),
		func(configured *value.Map) { configured.Set(a.Name, entry) })
}

// current returns a job that may be changed, or the outcome that says why it may not.
func (a jobArgs) current(env *execution.Env) (*value.Map, section.Outcome) {
	if job, ok := scheduleEntries(env, "opts").At(a.Name).(*value.Map); ok {
		return job, section.Outcome{}
	}
	if current, _ := env.Schedule(); section.InPillarOnly(current, a.Name) {
		return nil, section.Failed("Cannot change job %s, because it is configured in pillar.", a.Name)
	}
	return nil, section.Failed("Job %s does not exist.", a.Name)
}

func scheduleModify(_ context.Context, env *execution.Env, a jobArgs) (section.Outcome, error) {
	old, refusal := a.current(env)
	if old == nil {
		return refusal, nil
	}
	if !a.Rest.Has("function") {
		a.Rest.Set("function", old.At("function"))
	}
	entry, err := a.build(env)
	changes := value.NewMap(a.Name, value.NewMap("old", old, "new", entry))
	switch {
	case err != nil:
		return section.Failed("%v", err), nil
	case pyval.Equal(old, entry):
		return section.Succeeded("Job %s in correct state", a.Name), nil
	case a.Test:
		return section.Outcome{Result: true, Comment: "Job: " + a.Name + " would be modified in schedule.", Changes: changes}, nil
	}
	return a.apply(env, section.Succeeded("Modified job: %s in schedule.", a.Name), changes,
		func(configured *value.Map) { configured.Set(a.Name, entry.Clone()) })
}

func scheduleDelete(_ context.Context, env *execution.Env, a jobArgs) (section.Outcome, error) {
	if a.Test {
		return section.Succeeded("Job: %s would be deleted from schedule.", a.Name), nil
	}
	if job, refusal := a.current(env); job == nil {
		return refusal, nil
	}
	return a.apply(env, section.Succeeded("Deleted Job %s from schedule.", a.Name), value.NewMap(a.Name, "removed"),
		func(configured *value.Map) { configured.Delete(a.Name) })
}

func schedulePurge(_ context.Context, env *execution.Env, a persistArgs) (section.Outcome, error) {
	comments, removed := []any{}, value.NewMap()
	for name := range scheduleEntries(env, "opts").All() {
		switch {
		case schedule.IsGlobal(name) || isInternal(name):
		case a.Test:
			comments = append(comments, fmt.Sprintf("Job: %v would be deleted from schedule.", name))
		default:
			comments = append(comments, fmt.Sprintf("Deleted job: %v from schedule.", name))
			removed.Set(name, "removed")
		}
	}
	a.Persist = a.Persist && !a.Test
	return a.apply(env, section.Outcome{Result: true, Comment: comments}, removed, func(configured *value.Map) {
		for name := range removed.All() {
			configured.Delete(name)
		}
	})
}

func switchJob(enabled bool) func(context.Context, *execution.Env, jobArgs) (section.Outcome, error) {
	capital, lower := section.Verb(enabled)
	return func(_ context.Context, env *execution.Env, a jobArgs) (section.Outcome, error) {
		if a.Test || env.Settings().Test {
			return section.Succeeded("Job: %s would be %s in schedule.", a.Name, lower), nil
		}
		job, refusal := a.current(env)
		if job == nil {
			return refusal, nil
		}
		job.Set("enabled", enabled)
		return a.apply(env, section.Succeeded("%s Job %s in schedule.", capital, a.Name), value.NewMap(a.Name, lower),
			func(configured *value.Map) { configured.Set(a.Name, job) })
	}
}

func switchSchedule(enabled bool) func(context.Context, *execution.Env, persistArgs) (section.Outcome, error) {
	capital, lower := section.Verb(enabled)
	return func(_ context.Context, env *execution.Env, a persistArgs) (section.Outcome, error) {
		if a.Test {
			return section.Succeeded("Schedule would be %s.", lower), nil
		}
		return a.apply(env, section.Succeeded("%s schedule on minion.", capital), value.NewMap("schedule", lower),
			func(configured *value.Map) { configured.Set("enabled", enabled) })
	}
}

func scheduleSave(_ context.Context, env *execution.Env, a section.ChangeArgs) (section.Outcome, error) {
	if a.Test {
		return section.Succeeded("Schedule would be saved."), nil
	}
	return persistArgs{Persist: true}.apply(env, section.Succeeded("Schedule (non-pillar items) saved."), nil, func(*value.Map) {})
}

func scheduleReload(ctx context.Context, env *execution.Env, _ function.NoArgs) (section.Outcome, error) {
	fresh, err := config.LoadMinion(env.Config().ConfFile)
	if err = cmp.Or(err, env.Refresh(ctx, execution.RefreshPillar)); err != nil {
		return section.Outcome{}, err
	}
	return persistArgs{}.apply(env, section.Succeeded("Reloaded schedule on minion."), nil, func(configured *value.Map) { *configured = *fresh.Schedule })
}

func scheduleRunJob(_ context.Context, env *execution.Env, a struct {
	section.NameArg
	Force bool `arg:"force"`
}) (section.Outcome, error) {
	job, exists := scheduleEntries(env, "").At(a.Name).(*value.Map)
	_, scheduler := env.Schedule()
	switch {
	case !exists:
		return section.Failed("Job %s does not exist.", a.Name), nil
	case !pyval.Truthy(job.At("enabled")) && !a.Force:
		return section.Succeeded("Job %s is disabled.", a.Name), nil
	case !env.Job.InDaemon || !scheduler.RunNow(a.Name):
		return section.Failed("Failed to run job %s on minion: it is invalid, or the daemon is not running.", a.Name), nil
	}
	return section.Succeeded("Scheduling Job %s on minion.", a.Name), nil
}

const scheduleTimeLayout = "2006-01-02T15:04:05"

func scheduleNextTime(_ context.Context, env *execution.Env, a section.NameArg) (*value.Map, error) {
	_, scheduler := env.Schedule()
	if status, _ := scheduler.Status(a.Name); !status.Next.IsZero() {
		return value.NewMap("result", true, "next_fire_time", status.Next.Format(scheduleTimeLayout)), nil
	}
	return value.NewMap("result", true, "comment", "next fire time not available."), nil
}

func scheduleJobStatus(_ context.Context, env *execution.Env, a section.NameArg) (*value.Map, error) {
	job, _ := scheduleEntries(env, "").At(a.Name).(*value.Map)
	job = job.Clone()
	_, scheduler := env.Schedule()
	status, _ := scheduler.Status(a.Name)
	if !status.Next.IsZero() {
		job.Set("_next_fire_time", status.Next.Format(scheduleTimeLayout))
	}
	if !status.LastRun.IsZero() {
		job.Set("_last_run", status.LastRun.Format(scheduleTimeLayout))
	}
	if status.SkipReason != "" {
		job.Set("_skip_reason", status.SkipReason)
	}
	return job, nil
}
