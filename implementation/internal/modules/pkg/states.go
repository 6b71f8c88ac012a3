package pkg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	state.Extra
}

// job is one call of a pkg state.
type job struct {
	arguments
	call      *state.Call
	manager   *Manager
	requests  Requests
	inventory Inventory
}

func newState(name, doc string, fn func(*job, context.Context) (state.Result, error)) *state.Func {
	return state.New(name, doc, func(ctx context.Context, call *state.Call, a arguments) (result state.Result, err error) {
		err = call.Refuse("pkg_verify", "resolve_capabilities", "debconf", "setopt", "disableexcludes", "branch", "repo", "env")
		j := &job{arguments: a, call: call}
		if err == nil {
			j.manager, err = For(call.Env)
		}
		if err == nil {
			j.requests, err = a.Requests()
		}
		if err == nil {
			j.inventory, err = j.manager.Inventory(ctx)
		}
		if err != nil {
			return result, err
		}
		return fn(j, ctx)
	})
}

type refreshedKey struct{}

// refresh fetches the indexes if the state says so, and otherwise once in a run.
func (j *job) refresh(ctx context.Context) error {
	_, done := j.call.Shared.Load(refreshedKey{})
	if j.Refresh == nil && done || j.Refresh != nil && !*j.Refresh {
		return nil
	}
	j.Refresh = new(false)
	_, err := j.manager.Refresh(ctx, j.Options)
	if err == nil {
		j.call.Shared.Store(refreshedKey{}, true)
	}
	return err
}

func list(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), ", ") }

func (j *job) removed(ctx context.Context) (state.Result, error) { return j.uninstall(ctx, "remove") }
func (j *job) purged(ctx context.Context) (state.Result, error)  { return j.uninstall(ctx, "purge") }

func (j *job) uninstall(ctx context.Context, verb string) (state.Result, error) {
	purge := verb == "purge"
	var present, absent []string
	for _, request := range j.requests {
		if j.has(j.inventory, request) || purge && j.inventory.Residual[request.Name] != nil {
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
	change, err := j.manager.Remove(ctx, present, purge)
	result := state.Done("All targeted packages were %sd.", verb)
	remaining := slices.DeleteFunc(slices.Clone(present), func(name string) bool { return change.After.Installed[name] == nil })
	if len(remaining) > 0 {
		result = state.Failed("The following packages failed to %s: %s.", verb, list(remaining))
	} else if len(absent) > 0 {
		result = state.Done("The following packages were not installed: %s The following packages were %sd: %s.",
			list(absent), verb, list(present))
	}
	return result.WithAll(j.manager.Removal(change, purge)), Problem("removing", err)
}

func forecast(result state.Result, names []string, outcome string) state.Result {
	for _, name := range names {
		result = result.With(name, value.NewMap("new", outcome, "old", ""))
	}
	return result
}

// has reports whether an installed version meets the request.
func (j *job) has(inventory Inventory, request Request) bool {
	conditions := request.Version
	if j.AllowUpdates && conditions != "" && request.File == "" && !strings.ContainsAny(conditions, "<>=!*") {
		conditions = ">=" + conditions
	}
	return slices.ContainsFunc(inventory.Installed[request.Name], func(version string) bool { return j.manager.Fulfils(version, conditions) })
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
		switch version := j.inventory.Installed.Text(name); {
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
	change, err := j.manager.Install(ctx, outdated, j.Options)
	upgraded, failed := j.partition(change.After, outdated)
	comment := clause(" The following packages failed to update: ", list(failed.Names())) +
		clause(" The following packages were successfully installed/upgraded: ", list(upgraded.Names())) +
		clause(" The following packages were already up-to-date: ", list(current))
	result := state.Result{Outcome: state.OutcomeOf(len(failed) == 0), Comment: comment[1:], Changes: change.Installed()}
	return result, Problem("installing", err)
}

func (j *job) newer(ctx context.Context, names []string) (newer map[string]string, err error) {
	if err = j.refresh(ctx); err == nil {
		newer, err = j.manager.Latest(ctx, names, j.Options)
	}
	if err != nil {
		return nil, fmt.Errorf("An error was encountered while checking the newest available version of package(s): %w", err)
	}
	return newer, nil
}

// clause introduces a list, unless it is empty.
func clause(introduction, items string) string {
	if items == "" {
		return ""
	}
	return introduction + items
}

func (j *job) partition(inventory Inventory, requests Requests) (met, unmet Requests) {
	for _, request := range requests {
		if j.has(inventory, request) {
			met = append(met, request)
		} else {
			unmet = append(unmet, request)
		}
	}
	return met, unmet
}

func (j *job) upToDate(ctx context.Context) (state.Result, error) {
	if j.Refresh != nil {
		if err := j.refresh(ctx); err != nil {
			return state.Result{}, err
		}
	}
	upgrades, err := j.manager.Upgrades(ctx, j.Options)
	names := j.Pkgs.Names()
	maps.DeleteFunc(upgrades, func(name, _ string) bool { return len(names) > 0 && !slices.Contains(names, name) })
	if err != nil || len(upgrades) == 0 {
		return state.Done("System is already up-to-date"), err
	}
	if j.call.Test {
		result := state.Pending("System update will be performed")
		for _, name := range slices.Sorted(maps.Keys(upgrades)) {
			result = result.With(name, value.NewMap("new", upgrades[name], "old", j.inventory.Installed.Text(name)))
		}
		return result, nil
	}
	change, err := j.manager.Upgrade(ctx, names, j.Options)
	return state.Done("Upgrade ran successfully").WithAll(change.Installed()), Problem("upgrading", err)
}
