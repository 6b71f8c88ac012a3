// Package virtualenv makes Python's virtual environments.
package virtualenv

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{function.New("virtualenv.create", "Make a virtualenv.", func(ctx context.Context, env *execution.Env, a struct {
		Path string `arg:"path,required"`
		createArgs
	}) (*value.Map, error) {
		out, err := a.create(ctx, env, a.Path)
		return value.NewMap("retcode", 0, "stdout", strings.TrimSpace(out), "stderr", ""), err
	})}
}

// States returns the module's states.
func States() []*state.Func {
	managing := state.New("virtualenv.managed", "Keep a virtualenv, with the packages of its requirements.", managed)
	return []*state.Func{managing, managing.Alias("virtualenv.manage")}
}

type createArgs struct {
	Program        string             `arg:"venv_bin"`
	SystemPackages bool               `arg:"system_site_packages"`
	Distribute     bool               `arg:"distribute"` // every virtualenv since 1.10 has it
	Clear          bool               `arg:"clear"`
	Python         string             `arg:"python"`
	SearchDirs     function.CommaList `arg:"extra_search_dir"`
	NeverDownload  bool               `arg:"never_download"`
	Prompt         string             `arg:"prompt"`
	User           string             `arg:"user"`
	Terminal       bool               `arg:"use_vt"` // in Salt it only streams the output to the log
}

func (a createArgs) create(ctx context.Context, env *execution.Env, path string) (string, error) {
	argv := []string{cmp.Or(a.Program, statecall.Option(ctx, env, "venv_bin"), "virtualenv")}
	if argv[0] == "venv" || argv[0] == "virtualenv" && subprocess.Which("virtualenv") == "" {
		argv, a.Python, a.NeverDownload = []string{cmp.Or(a.Python, pyval.Str(env.Grains().At("pythonexecutable"))), "-m", "venv"}, "", false
	}
	for flag, wanted := range map[string]bool{
		"--system-site-packages": a.SystemPackages, "--clear": a.Clear, "--never-download": a.NeverDownload,
		"--python=" + a.Python: a.Python != "", "--prompt=" + a.Prompt: a.Prompt != "",
	} {
		if wanted {
			argv = append(argv, flag)
		}
	}
	for _, dir := range a.SearchDirs {
		argv = append(argv, "--extra-search-dir="+dir)
	}
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%s is not an absolute path", path)
	}
	return systool.RunCommand(ctx, systool.As(a.User, append(argv, path)...))
}

type managedArgs struct {
	state.Named
	createArgs
	Requirements    any        `arg:"requirements"`
	Packages        any        `arg:"pip_pkgs"`
	Dir             string     `arg:"cwd"`
	Index           string     `arg:"index_url"`
	ExtraIndexes    any        `arg:"extra_index_url"`
	PreReleases     bool       `arg:"pre_releases"`
	NoDeps          bool       `arg:"no_deps"`
	ExistsAction    string     `arg:"pip_exists_action"`
	IgnoreInstalled bool       `arg:"pip_ignore_installed"`
	Proxy           string     `arg:"proxy"`
	Variables       *value.Map `arg:"env_vars"`
	Upgrade         bool       `arg:"pip_upgrade"`
	NoCache         bool       `arg:"pip_no_cache_dir"`
	CacheDir        string     `arg:"pip_cache_dir"`
	NoBinary        any        `arg:"no_binary"`
	state.Extra                // for pip.install
}

func managed(ctx context.Context, call *state.Call, a managedArgs) (result state.Result, err error) {
	a.User = statecall.User(call, a.User)
	exists := fsops.Exists(filepath.Join(a.Name, "bin", "python"))
	switch err := call.Refuse("use_wheel", "no_use_wheel", "pip_download", "pip_download_cache", "process_dependency_links"); {
	case err != nil:
		return result, err
	case call.Test && exists && !a.Clear:
		return state.Done("Virtualenv %s is already created", a.Name), nil
	case call.Test:
		return state.Pending("Virtualenv %s is set to be %s", a.Name, map[bool]string{true: "cleared", false: "created"}[exists]), nil
	case exists && !a.Clear:
		result = state.Done("virtualenv exists")
	default:
		if err := statecall.Do(ctx, call, "virtualenv.create", function.KeywordsOf(a.createArgs).After(a.Name)); err != nil {
			return result, fmt.Errorf("Failed to create virtualenv: %w", err)
		}
		// Salt reports what python -V writes to its standard error, which since Python 3.4 is nothing.
		result = state.Done("%s virtualenv", map[bool]string{true: "Cleared existing", false: "Created new"}[a.Clear]).With("new", "")
	}
	if !pyval.Truthy(a.Requirements) && !pyval.Truthy(a.Packages) {
		return result, nil
	}
	return a.fill(ctx, call, result)
}

func (a managedArgs) fill(ctx context.Context, call *state.Call, result state.Result) (state.Result, error) {
	place := function.Args{}.With("bin_env", a.Name).With("user", a.User)
	before, err := statecall.Ask[[]string](ctx, call, "pip.freeze", place)
	if err != nil {
		return result, err
	}
	keywords := value.NewMap("bin_env", a.Name, "user", a.User, "pkgs", a.Packages, "requirements", a.Requirements, "cwd", a.Dir, "index_url", a.Index,
		"extra_index_url", a.ExtraIndexes, "pre_releases", a.PreReleases, "no_deps", a.NoDeps, "exists_action", a.ExistsAction,
		"ignore_installed", a.IgnoreInstalled, "proxy", a.Proxy, "env_vars", a.Variables, "upgrade", a.Upgrade, "no_cache_dir", a.NoCache,
		"cache_dir", a.CacheDir, "no_binary", a.NoBinary, "saltenv", call.FileEnv)
	if installer, err := call.Functions().Lookup("pip.install"); err == nil {
		for name, setting := range a.Keywords.All() {
			if installer.Signature().Has(pyval.Str(name)) {
				keywords.Set(name, setting)
			}
		}
	}
	ran, failure := statecall.Ask[*value.Map](ctx, call, "pip.install", function.Args{Keywords: keywords})
	if pyval.Truthy(ran.At("retcode")) {
		failure = fmt.Errorf("%s\n%s\n%s", result.Comment, ran.At("stdout"), ran.At("stderr"))
	}
	after, err := statecall.Ask[[]string](ctx, call, "pip.freeze", place)
	only := func(these, others []string) any {
		if left := slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(others, line) }); len(left) > 0 {
			return left
		}
		return ""
	}
	if err == nil && !slices.Equal(before, after) {
		result = result.With("packages", value.NewMap("new", only(after, before), "old", only(before, after)))
	}
	return result, cmp.Or(failure, err)
}
