package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/value"
)

// The states reach the system only through the pkg.* functions below, so a site's own module takes the place of apt and dnf.

// list asks for the installed packages or, with removed, those of which only configuration is left.
func (j *job) list(ctx context.Context, removed bool) (Versions, error) {
	args := function.Args{}.With("versions_as_list", true)
	if removed {
		args = args.With("removed", true)
	}
	listing, err := statecall.Ask[*value.Map](ctx, j.call, "pkg.list_pkgs", args)
	versions := Versions{}
	for name, entry := range listing.All() {
		var each function.CommaList
		err = cmp.Or(err, each.Bind(entry))
		versions[pyval.Str(name)] = each
	}
	return versions, err
}

// compare orders versions by pkg.version_cmp. A site's module need not have one; then Debian's order applies.
func (j *job) compare(ctx context.Context, a, b string) int {
	order, err := statecall.Ask[int](ctx, j.call, "pkg.version_cmp", function.Positional(a, b))
	if err != nil {
		return (&Manager{backend: apt{}}).Compare(a, b)
	}
	return order
}

// options returns what the state hands on to a function. Only a site's own gets the arguments that saltgo does not know.
func (j *job) options(name string) function.Args {
	args := function.KeywordsOf(j.Options)
	if j.call.Functions().IsExtension(name) {
		args.Keywords = pyval.Merge(args.Keywords, j.Keywords, "overwrite", false)
	}
	return args
}

type refreshedKey struct{}

// refreshing calls a function, and has it fetch the indexes first if the state says so, and otherwise once in a run.
func (j *job) refreshing(ctx context.Context, name string, args function.Args) (any, error) {
	_, done := j.call.Shared.Load(refreshedKey{})
	refresh := *cmp.Or(j.Refresh, new(!done))
	j.Refresh = new(false)
	answer, err := j.call.Call(ctx, name, args.With("refresh", refresh))
	// An operation that fails has had its indexes.
	_, operated := errors.AsType[problem](err)
	if refresh && (err == nil || operated) {
		j.call.Shared.Store(refreshedKey{}, true)
	}
	return answer, err
}

// newer returns the version on offer of each package that is missing or older than that.
func (j *job) newer(ctx context.Context, names []string) (map[string]string, error) {
	args := j.options("pkg.latest_version").After(value.From(names).([]any)...)
	answer, err := j.refreshing(ctx, "pkg.latest_version", args)
	if err != nil {
		return nil, fmt.Errorf("An error was encountered while checking the newest available version of package(s): %w", err)
	}
	if version, ok := answer.(string); ok {
		return map[string]string{names[0]: version}, nil
	}
	return versionTexts(answer), nil
}

func versionTexts(answer any) map[string]string {
	byName, _ := answer.(*value.Map)
	versions := map[string]string{}
	for name, version := range byName.All() {
		if pyval.Truthy(version) {
			versions[pyval.Str(name)] = pyval.Str(version)
		}
	}
	return versions
}

// change calls a function that changes packages. It returns the changes, even of a failure, and what is then installed.
func (j *job) change(ctx context.Context, name string, args function.Args) (changes *value.Map, after Versions, err error) {
	var answer any
	if name == "pkg.install" || name == "pkg.upgrade" {
		answer, err = j.refreshing(ctx, name, args)
	} else {
		answer, err = j.call.Call(ctx, name, args)
	}
	after, unlisted := j.list(ctx, false)
	changes, _ = answer.(*value.Map)
	if changes == nil && unlisted == nil {
		changes = differences(j.before, after)
	}
	return changes, after, cmp.Or(err, unlisted)
}

// add installs packages from the repositories, or from the state's sources.
func (j *job) add(ctx context.Context, requests Requests, reinstall bool) (*value.Map, Versions, error) {
	args := j.options("pkg.install").With("reinstall", reinstall)
	if len(j.Sources) == 0 {
		args = args.With("pkgs", requests.entries())
	} else {
		sources := slices.DeleteFunc(slices.Clone(j.Sources), func(r Request) bool { return !slices.Contains(requests.Names(), r.Name) })
		args, j.Refresh = args.With("sources", sources.entries()).With("saltenv", j.call.FileEnv), new(false)
	}
	changes, after, err := j.change(ctx, "pkg.install", args)
	_, worded := errors.AsType[problem](err)
	if err != nil && !worded {
		err = fmt.Errorf("An error was encountered while installing package(s): %w", err)
	}
	return changes, after, err
}

// sourceRequests reads the versions of the state's package files. Those of a site's own module are known only by name.
func (j *job) sourceRequests(ctx context.Context) (requests Requests, err error) {
	if j.call.Functions().IsExtension("pkg.install") {
		err = requests.Bind(value.From(j.Sources.Names()))
		return requests, err
	}
	manager, err := For(j.call.Env)
	if err != nil {
		return nil, err
	}
	return manager.Fetch(ctx, j.Sources, j.call.FileEnv)
}
