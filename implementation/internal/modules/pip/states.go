package pip

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("pip.installed", "Keep Python packages installed.", installed),
		state.New("pip.removed", "Remove a Python package.", removed),
		state.New("pip.uptodate", "Upgrade all Python packages.", upToDate),
	}
}

// versionOf finds a package however its name is spelt.
func versionOf(versions map[string]string, name string) string {
	for listed, version := range versions {
		if normalName(listed) == normalName(name) {
			return version
		}
	}
	return ""
}

type stateArgs struct {
	state.Named
	Program string `arg:"pip_bin"`
	installArgs
	state.Extra // Salt takes anything; the arguments that pip has dropped are refused
}

func (a stateArgs) versions(ctx context.Context, call *state.Call) (map[string]string, error) {
	if a.Target != "" {
		return a.list(ctx, call.Env, "--path", a.Target)
	}
	return statecall.Ask[map[string]string](ctx, call, "pip.list", function.KeywordsOf(a.place))
}

func installed(ctx context.Context, call *state.Call, a stateArgs) (state.Result, error) {
	a.Env, a.User, a.Saltenv = cmp.Or(a.Env, a.Program), statecall.User(call, a.User), call.FileEnv
	if err := call.Refuse("use_wheel", "no_use_wheel", "mirrors", "build", "download", "download_cache", "no_install", "no_download",
		"allow_all_external", "allow_external", "allow_unverified", "process_dependency_links", "repo"); err != nil {
		return state.Result{}, err
	}
	if a.Requirements != nil || a.Editable != nil {
		return a.fromFiles(ctx, call)
	} else if !pyval.Truthy(a.Packages) {
		a.Packages = []any{a.Name}
	}
	before, err := a.versions(ctx, call)
	if err != nil && call.Test && a.Env != "" && !fsops.Exists(a.Env) {
		err = nil // an earlier state may make the virtualenv
	} else if err != nil {
		return state.Failed("Error installing '%s': %v", a.Name, err), nil
	}
	var due []requirement
	var texts []string
	settled := ""
	for _, text := range a.packages() {
		r := parseRequirement(text)
		if a.Reinstall || a.IgnoreInstalled || !r.isMetBy(versionOf(before, r.name)) || a.Upgrade && a.wouldUpgrade(ctx, call, text) {
			due, texts = append(due, r), append(texts, text)
		} else {
			settled += "Python package " + text + " was already installed\n"
		}
	}
	switch {
	case due == nil:
		return state.Done("%sAll specified packages are already installed%s", settled, map[bool]string{true: " and up-to-date"}[a.Upgrade]), err
	case call.Test && len(a.packages()) == 1:
		return state.Pending("Python package %s is set to be installed", texts[0]), nil
	case call.Test:
		return state.Pending("Python package(s) set to be installed:\n%s", strings.Join(texts, "\n")), nil
	}
	a.Packages = value.From(texts)
	if _, err := a.apply(ctx, call); err != nil {
		return state.Failed("%sFailed to install packages: %s. Error: %v", settled, strings.Join(texts, ", "), err), nil
	}
	after, err := a.versions(ctx, call)
	result := state.Done("%sAll packages were successfully installed", settled)
	for _, r := range due {
		if version := versionOf(after, r.name); version != "" {
			result = result.With(r.name+"=="+version, "Installed")
		} else if !maps.Equal(before, after) {
			result = result.With(r.text+"==???", "Installed")
		}
	}
	return result, err
}

// wouldUpgrade asks pip. One that is too old for --dry-run, or cannot tell, is given the benefit of the doubt.
func (a stateArgs) wouldUpgrade(ctx context.Context, call *state.Call, text string) bool {
	a.Packages, a.NoDeps = []any{text}, true
	out, err := a.install(ctx, call.Env, "--dry-run")
	return err != nil || strings.Contains(out, "Would install")
}

func (a stateArgs) apply(ctx context.Context, call *state.Call) (output string, err error) {
	ran, err := statecall.Ask[*value.Map](ctx, call, "pip.install", function.KeywordsOf(a.installArgs))
	if output = pyval.Str(ran.At("stdout")); err == nil && pyval.Truthy(ran.At("retcode")) {
		err = errors.New(output + " " + pyval.Str(ran.At("stderr")))
	}
	return output, err
}

func (a stateArgs) fromFiles(ctx context.Context, call *state.Call) (state.Result, error) {
	files := strings.Join(a.Requirements, ",")
	if call.Test && files != "" {
		return state.Pending("Requirements file '%s' will be processed.", files), nil
	} else if call.Test {
		return state.Pending("Package will be installed in editable mode from %s.", strings.Join(a.Editable, ",")), nil
	}
	switch output, err := a.apply(ctx, call); {
	case err != nil:
		return state.Failed("Unable to process %s. Error: %v", cmp.Or(files, strings.Join(a.Editable, ",")), err), nil
	case a.Editable != nil:
		return state.Done("Package successfully installed from VCS checkout %s.", strings.Join(a.Editable, ",")).With("editable", true), nil
	case strings.Contains(output, "Successfully installed"):
		return state.Done("Successfully processed requirements file %s.", files).With("requirements", true), nil
	}
	return state.Done("Requirements were already installed."), nil
}

type placedArgs struct {
	state.Named
	place
}

func removed(ctx context.Context, call *state.Call, a placedArgs) (state.Result, error) {
	a.User = statecall.User(call, a.User)
	switch versions, err := statecall.Ask[map[string]string](ctx, call, "pip.list", function.KeywordsOf(a.place)); {
	case versionOf(versions, a.Name) == "":
		return state.Done("Package is not installed."), err
	case call.Test:
		return state.Pending("Package %s is set to be removed", a.Name), nil
	}
	ran, err := statecall.Ask[*value.Map](ctx, call, "pip.uninstall", function.KeywordsOf(a.place).After(a.Name))
	if err != nil || pyval.Truthy(ran.At("retcode")) {
		return state.Failed("Could not remove package. %s", ran.At("stderr")), err
	}
	return state.Done("Package was successfully removed.").With(a.Name, "Removed"), nil
}

func upToDate(ctx context.Context, call *state.Call, a placedArgs) (state.Result, error) {
	a.User = statecall.User(call, a.User)
	outdated, err := a.list(ctx, call.Env, "--outdated")
	if len(outdated) == 0 {
		return state.Done("System is already up-to-date."), err
	} else if call.Test {
		return state.Pending("System update will be performed"), nil
	}
	names := slices.Sorted(maps.Keys(outdated))
	_, failure := installArgs{Packages: value.From(names), place: a.place, Upgrade: true}.install(ctx, call.Env)
	after, err := a.list(ctx, call.Env)
	result := state.Done("Upgrade successful.")
	for _, name := range names {
		if err == nil && after[name] != outdated[name] {
			result = result.With(name, value.NewMap("old", outdated[name], "new", after[name]))
		}
	}
	return result, cmp.Or(failure, err)
}
