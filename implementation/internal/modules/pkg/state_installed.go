package pkg

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// longestSummary is the length, or the count, from which Salt's comments give a number in place of names.
const longestSummary = 20

func (j *job) installed(ctx context.Context) (result state.Result, err error) {
	switch {
	case len(j.Pkgs) > 0 && len(j.Sources) > 0:
		return state.Failed(`Only one of "pkgs" and "sources" is permitted.`), nil
	case len(j.Sources) > 0:
		j.requests, err = j.sourceRequests(ctx)
	case len(j.requests) == 0:
		return state.Done("No packages to install provided"), nil
	default:
		err = j.resolveLatest(ctx)
	}
	if err != nil {
		return result, err
	}
	present, missing := j.partition(ctx, j.before, j.requests)
	switch {
	case len(missing) == 0 && !j.Reinstall:
		result = state.Done("All specified packages are already installed")
		if j.anyVersioned() {
			result.Comment += " and are at the desired version"
		}
	case j.call.Test:
		result = forecast(state.Pending("%s", clause("The following packages would be installed/updated: ",
			strings.Join(missing.Names(), ", "))), missing.Names(), "installed")
		if j.Reinstall {
			result.Comment += clause("\nThe following packages would be reinstalled: ", describe(present))
			result = forecast(result, present.Names(), "installed")
		}
		result.Comment = strings.TrimSpace(result.Comment)
		return result, nil
	default:
		if result, err = j.install(ctx, present, missing); err != nil {
			return result, err
		}
	}
	return j.hold(ctx, result)
}

// resolveLatest replaces the version "latest" with the one that is.
func (j *job) resolveLatest(ctx context.Context) error {
	for i, request := range j.requests {
		if request.Version == "latest" {
			newer, err := j.newer(ctx, []string{request.Name})
			if err != nil {
				return err
			}
			installed := append([]string{""}, j.before[request.Name]...)
			j.requests[i].Version = cmp.Or(newer[request.Name], installed[len(installed)-1])
		}
	}
	return nil
}

func describe(requests Requests) string {
	texts := make([]string, len(requests))
	for i, request := range requests {
		texts[i] = request.String()
	}
	return strings.Join(texts, ", ")
}

func counted(requests Requests) string {
	if len(requests) == 1 {
		return "1 targeted package was"
	}
	return fmt.Sprintf("%d targeted packages were", len(requests))
}

func (j *job) install(ctx context.Context, present, missing Requests) (state.Result, error) {
	var result state.Result
	after, err := j.before, error(nil)
	if len(missing) > 0 {
		result.Changes, after, err = j.add(ctx, missing, false)
	}
	if err == nil && j.Reinstall && len(present) > 0 {
		_, _, err = j.add(ctx, present, true)
	}
	if err != nil {
		return result, err
	}

	added, failed := j.partition(ctx, after, missing)
	comment := clause("\nThe following packages failed to install/update: ", describe(failed))
	if len(describe(added)) < longestSummary {
		comment += clause("\nThe following packages were installed/updated: ", describe(added))
	} else {
		comment += "\n" + counted(added) + " installed/updated."
	}
	switch {
	case j.Reinstall:
		for _, request := range present {
			version := j.before.Text(request.Name)
			comment += fmt.Sprintf("\nPackage %s was reinstalled.", request)
			result = result.With(request.Name, value.NewMap("old", version, "new", version))
		}
	case len(present) <= longestSummary:
		comment += clause("\nThe following packages were already installed: ", describe(present))
	default:
		comment += "\n" + counted(present) + " already installed"
	}
	result.Outcome, result.Comment = state.OutcomeOf(len(failed) == 0), strings.TrimSpace(comment)
	return result, nil
}

// hold holds or releases the packages, if the state says which.
func (j *job) hold(ctx context.Context, result state.Result) (state.Result, error) {
	if j.Hold == nil || result.Outcome == state.Failure {
		return result, nil
	}
	separator := map[bool]string{true: "\n", false: ".\n"}[result.Changed()]
	holder := map[bool]string{true: "pkg.hold", false: "pkg.unhold"}[*j.Hold]
	reports, err := statecall.Ask[map[string]HoldReport](ctx, j.call, holder, function.Positional(j.Name).With("pkgs", j.requests.Names()))
	if err != nil {
		return result, fmt.Errorf("An error was encountered while holding/unholding package(s): %w", err)
	}
	for _, name := range j.requests.Names() {
		report, ok := reports[name]
		if !ok {
			continue
		}
		result.Comment += separator + report.Comment
		switch report.Result {
		case nil:
			result.Outcome = max(result.Outcome, state.WouldChange)
		case false:
			result.Outcome = state.Failure
		}
		if report.Changes.Len() == 0 {
			continue
		}
		versions, _ := result.Changes.At(name).(*value.Map)
		for key, version := range versions.All() {
			report.Changes.Set(key, strings.TrimSpace(pyval.Str(version)+"\n"+pyval.Str(report.Changes.At(key))))
		}
		result = result.With(name, report.Changes)
	}
	return result, nil
}
