package pkg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the pkg.* states.
func States() []*state.Func {
	return []*state.Func{
		newState("pkg.installed", "Keep packages installed, optionally at a version.", (*job).installed),
		newState("pkg.latest", "Keep packages at the newest version on offer.", (*job).latest),
		newState("pkg.removed", "Remove packages.", (*job).removed),
		newState("pkg.purged", "Remove packages with their configuration.", (*job).purged),
		newState("pkg.held", "Keep packages held at their versions, and with replace no others.", func(j *job, ctx context.Context) (state.Result, error) { return j.holding(ctx, true) }),
		newState("pkg.unheld", "Keep packages from being held.", func(j *job, ctx context.Context) (state.Result, error) { return j.holding(ctx, false) }),
		newState("pkg.mod_watch", "Run the pkg state again because a watched state changed.", (*job).watched),
		newState("pkg.uptodate", "Upgrade all packages.", (*job).upToDate),
	}
}

type arguments struct {
	Selection
	Options
	Sources      Requests `arg:"sources"`
	Refresh      *bool    `arg:"refresh"`
	AllowUpdates bool     `arg:"allow_updates"`
	Hold         *bool    `arg:"hold"`
	// In Salt too, only zypper's packages have capabilities to resolve.
	Capabilities bool  `arg:"resolve_capabilities"`
	IgnoreEpoch  *bool `arg:"ignore_epoch"`
	Replace      bool  `arg:"replace"`
	state.Extra
}

// job is one call of a pkg state.
type job struct {
	arguments
	call     *state.Call
	requests Requests
	before   Versions // what was installed when the state began
}

func newState(name, doc string, fn func(*job, context.Context) (state.Result, error)) *state.Func {
	return state.New(name, doc, func(ctx context.Context, call *state.Call, a arguments) (result state.Result, err error) {
		err = call.Refuse("pkg_verify")
		j := &job{arguments: a, call: call}
		if err == nil {
			j.requests, err = a.Requests()
		}
		if err == nil {
			j.before, err = j.list(ctx, false)
		}
		if err != nil {
			return result, err
		}
		return fn(j, ctx)
	})
}

func list(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), ", ") }

func (j *job) removed(ctx context.Context) (state.Result, error) { return j.uninstall(ctx, "remove") }
func (j *job) purged(ctx context.Context) (state.Result, error)  { return j.uninstall(ctx, "purge") }

func (j *job) uninstall(ctx context.Context, verb string) (state.Result, error) {
	purge := verb == "purge"
	residual, err := Versions{}, error(nil)
	if purge {
		residual, err = j.list(ctx, true)
	}
	if err != nil {
		return state.Result{}, err
	}
	var present, absent []string
	for _, request := range j.requests {
		if j.has(ctx, j.before, request) || residual[request.Name] != nil {
			present = append(present, request.Name)
		} else {
			absent = append(absent, request.Name)
		}
	}
	switch {
	case len(present) == 0 && purge:
		return state.Done("None of the targeted packages are installed or partially installed"), nil
	case len(present) == 0 && j.anyVersioned():
		return state.Done("All specified packages (matching specified versions) are already absent"), nil
	case len(present) == 0:
		return state.Done("All specified packages are already absent"), nil
	case j.call.Test:
		return forecast(state.Pending("The following packages will be %sd: %s.", verb, list(present)), present, verb+"d"), nil
	}
	changes, after, err := j.change(ctx, "pkg."+verb, function.Positional(j.Name).With("pkgs", present))
	result := state.Done("All targeted packages were %sd.", verb)
	remaining := slices.DeleteFunc(slices.Clone(present), func(name string) bool { return after[name] == nil })
	if len(remaining) > 0 {
		result = state.Failed("The following packages failed to %s: %s.", verb, list(remaining))
	} else if len(absent) > 0 {
		result = state.Done("The following packages were not installed: %s The following packages were %sd: %s.",
			list(absent), verb, list(present))
	}
	return result.WithAll(changes), err
}

func forecast(result state.Result, names []string, outcome string) state.Result {
	for _, name := range names {
		result = result.With(name, value.NewMap("new", outcome, "old", ""))
	}
	return result
}

// has reports whether an installed version meets the request.
func (j *job) has(ctx context.Context, installed Versions, request Request) bool {
	conditions := request.Version
	if j.AllowUpdates && conditions != "" && request.File == "" && !strings.ContainsAny(conditions, "<>=!*") {
		conditions = ">=" + conditions
	}
	compare := func(a, b string) int { return j.compare(ctx, a, b) }
	if j.IgnoreEpoch != nil && conditions != "" { // fulfils goes by whether a condition names an epoch
		parts := strings.Split(conditions, ",")
		for i, part := range parts {
			bound := strings.TrimLeft(part, "<>=! ")
			if _, rest, named := strings.Cut(bound, ":"); named && *j.IgnoreEpoch {
				parts[i] = strings.TrimSuffix(part, bound) + rest
			} else if !named && !*j.IgnoreEpoch {
				parts[i] = strings.TrimSuffix(part, bound) + "0:" + bound
			}
		}
		conditions = strings.Join(parts, ",")
	}
	return slices.ContainsFunc(installed[request.Name], func(version string) bool { return fulfils(version, conditions, compare) })
}

func (j *job) anyVersioned() bool {
	return slices.ContainsFunc(j.requests, func(r Request) bool { return r.Version != "" && r.File == "" })
}

func (j *job) latest(ctx context.Context) (state.Result, error) {
	names := j.requests.Names()
	if j.Sources != nil {
		return state.Failed(`The "sources" parameter is not supported.`), nil
	} else if len(names) == 0 {
		return state.Done("No packages to install provided"), nil
	}
	newer, err := j.newer(ctx, names)
	if err != nil {
		return state.Result{}, err
	}
	var current, described, unknown []string
	var outdated Requests
	for _, name := range names {
		switch version := j.before.Text(name); {
		case newer[name] != "":
			outdated = append(outdated, Request{Name: name, Version: newer[name]})
		case version == "":
			unknown = append(unknown, fmt.Sprintf("No information found for '%s'.", name))
		default:
			current, described = append(current, name), append(described, fmt.Sprintf("%s (%s)", name, version))
		}
	}
	switch {
	case len(unknown) > 0:
		return state.Failed("%s", strings.Join(unknown, " ")), nil
	case len(outdated) == 0 && len(names) == 1:
		return state.Done("Package %s is already up-to-date", names[0]), nil
	case len(outdated) == 0:
		return state.Done("All packages are up-to-date (%s).", list(names)), nil
	case j.call.Test:
		return state.Pending("The following packages would be installed/upgraded: %s%s", list(outdated.Names()),
			clause("\nThe following packages are already up-to-date: ", list(described))), nil
	}
	changes, after, err := j.add(ctx, outdated, j.Reinstall)
	upgraded, failed := j.partition(ctx, after, outdated)
	comment := clause(" The following packages failed to update: ", list(failed.Names())) +
		clause(" The following packages were successfully installed/upgraded: ", list(upgraded.Names())) +
		clause(" The following packages were already up-to-date: ", list(current))
	result := state.Result{Outcome: state.OutcomeOf(len(failed) == 0), Comment: comment[1:], Changes: changes}
	return result, err
}

// clause introduces a list, unless it is empty.
func clause(introduction, items string) string {
	if items == "" {
		return ""
	}
	return introduction + items
}

func (j *job) partition(ctx context.Context, installed Versions, requests Requests) (met, unmet Requests) {
	for _, request := range requests {
		if j.has(ctx, installed, request) {
			met = append(met, request)
		} else {
			unmet = append(unmet, request)
		}
	}
	return met, unmet
}

func (j *job) upToDate(ctx context.Context) (state.Result, error) {
	j.Refresh = cmp.Or(j.Refresh, new(false))
	answer, err := j.refreshing(ctx, "pkg.list_upgrades", j.options("pkg.list_upgrades"))
	upgrades, names := versionTexts(answer), j.Pkgs.Names()
	maps.DeleteFunc(upgrades, func(name, _ string) bool { return len(names) > 0 && !slices.Contains(names, name) })
	if err != nil || len(upgrades) == 0 {
		return state.Done("System is already up-to-date"), err
	}
	if j.call.Test {
		result := state.Pending("System update will be performed")
		for _, name := range slices.Sorted(maps.Keys(upgrades)) {
			result = result.With(name, value.NewMap("new", upgrades[name], "old", j.before.Text(name)))
		}
		return result, nil
	}
	args := j.options("pkg.upgrade")
	if len(names) > 0 {
		args = args.With("pkgs", names)
	}
	changes, _, err := j.change(ctx, "pkg.upgrade", args)
	return state.Done("Upgrade ran successfully").WithAll(changes), err
}
