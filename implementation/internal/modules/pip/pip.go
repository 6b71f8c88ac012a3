// Package pip manages Python packages, in the system's Python or in a virtualenv.
package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("pip.version", "Return pip's version.", func(ctx context.Context, env *execution.Env, a place) (string, error) {
			out, err := a.run(ctx, env, nil, "--version")
			return append(strings.Fields(out), "", "")[1], err
		}),
		function.New("pip.freeze", "List the packages as requirements.", func(ctx context.Context, env *execution.Env, a place) ([]string, error) {
			out, err := a.run(ctx, env, nil, "freeze", "--all")
			return textedit.BareLines(out), err
		}),
		function.New("pip.list", "Return the version of each package, or of those whose names have a prefix.", func(ctx context.Context, env *execution.Env, a struct {
			Prefix string `arg:"prefix"`
			place
		}) (map[string]string, error) {
			versions, err := a.list(ctx, env)
			maps.DeleteFunc(versions, func(name, _ string) bool { return !strings.HasPrefix(normalName(name), normalName(a.Prefix)) })
			return versions, err
		}),
		function.New("pip.install", "Install packages, or those of a requirements file.", func(ctx context.Context, env *execution.Env, a installArgs) (*value.Map, error) {
			return report(a.install(ctx, env))
		}),
		function.New("pip.uninstall", "Remove packages.", func(ctx context.Context, env *execution.Env, a struct {
			Packages function.CommaList `arg:"pkgs,required"`
			place
			More []any `arg:"extra_args"`
		}) (*value.Map, error) {
			return report(a.run(ctx, env, nil, slices.Concat([]string{"uninstall", "--yes"}, flattened(a.More, "="), []string{"--"}, a.Packages)...))
		}),
	}
}

// report answers as cmd.run_all does.
func report(out string, err error) (*value.Map, error) {
	if exit, ok := errors.AsType[*systool.ExitError](err); ok {
		return value.NewMap("retcode", exit.Code, "stdout", strings.TrimSpace(out), "stderr", exit.Output), nil
	}
	return value.NewMap("retcode", 0, "stdout", strings.TrimSpace(out), "stderr", ""), err
}

// place says which pip runs, and how.
type place struct {
	Env       string     `arg:"bin_env"`
	User      string     `arg:"user"`
	Dir       string     `arg:"cwd"`
	Variables *value.Map `arg:"env_vars"`
	Terminal  bool       `arg:"use_vt"` // in Salt it only streams the output to the log
}

func (p place) run(ctx context.Context, env *execution.Env, variables []string, args ...string) (string, error) {
	argv := []string{pyval.Str(cmp.Or[any](env.Grains().At("pythonexecutable"), "python3")), "-m", "pip"}
	if fsops.IsDir(p.Env) || strings.HasPrefix(filepath.Base(p.Env), "py") {
		if argv[0] = p.Env; fsops.IsDir(p.Env) {
			argv[0] = filepath.Join(p.Env, "bin", "python")
		}
	} else if p.Env != "" {
		argv = []string{p.Env}
	}
	if subprocess.Which(argv[0]) == "" {
		return "", fmt.Errorf("Could not find a pip binary: there is no program %s", argv[0])
	}
	command := systool.As(p.User, append(argv, args...)...)
	command.Dir = cmp.Or(p.Dir, "/")
	command.Env = slices.Concat(command.Env, []string{"LC_ALL=C.UTF-8", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1"}, variables)
	for name, setting := range p.Variables.All() {
		command.Env = append(command.Env, pyval.Str(name)+"="+pyval.Str(setting))
	}
	return systool.RunCommand(ctx, command)
}

func (p place) list(ctx context.Context, env *execution.Env, flags ...string) (map[string]string, error) {
	out, err := p.run(ctx, env, nil, append([]string{"list", "--format=json"}, flags...)...)
	var packages []struct{ Name, Version string }
	if err == nil {
		err = json.NewDecoder(strings.NewReader(out)).Decode(&packages)
	}
	versions := map[string]string{}
	for _, installed := range packages {
		versions[installed.Name] = installed.Version
	}
	return versions, err
}

type installArgs struct {
	Packages     any                `arg:"pkgs"`
	Requirements function.CommaList `arg:"requirements"`
	place
	Editable        function.CommaList `arg:"editable"`
	FindLinks       function.CommaList `arg:"find_links"`
	Index           string             `arg:"index_url"`
	ExtraIndexes    function.CommaList `arg:"extra_index_url"`
	NoIndex         bool               `arg:"no_index"`
	Proxy           string             `arg:"proxy"`
	Log             string             `arg:"log"`
	Timeout         string             `arg:"timeout"`
	Target          string             `arg:"target"`
	Source          string             `arg:"source"`
	Cert            string             `arg:"cert"`
	TrustedHosts    function.CommaList `arg:"trusted_host"`
	CacheDir        string             `arg:"cache_dir"`
	NoCache         bool               `arg:"no_cache_dir"`
	NoBinary        function.CommaList `arg:"no_binary"`
	ExistsAction    string             `arg:"exists_action"`
	Upgrade         bool               `arg:"upgrade"`
	Reinstall       bool               `arg:"force_reinstall"`
	IgnoreInstalled bool               `arg:"ignore_installed"`
	NoDeps          bool               `arg:"no_deps"`
	PreReleases     bool               `arg:"pre_releases"`
	InstallOptions  function.CommaList `arg:"install_options"`
	GlobalOptions   function.CommaList `arg:"global_options"`
	More            []any              `arg:"extra_args"`
	Saltenv         string             `arg:"saltenv"`
}

// packages reads pkgs. In a text a comma parts packages, unless a condition follows it.
func (a installArgs) packages() (texts []string) {
	if line, ok := a.Packages.(string); ok {
		for part := range strings.SplitSeq(line, ",") {
			if part = strings.TrimSpace(part); part != "" && texts != nil && strings.ContainsAny(part[:1], "<>=!~") {
				texts[len(texts)-1] += "," + part
			} else if part != "" {
				texts = append(texts, part)
			}
		}
		return texts
	}
	return flattened(pyval.AsList(a.Packages), " ")
}

// flattened writes each item of a list as text, and a mapping as its keys and values with a separator between.
func flattened(items []any, separator string) (words []string) {
	for _, item := range items {
		pairs, isMap := item.(*value.Map)
		for key, setting := range pairs.All() {
			words = append(words, pyval.Str(key)+separator+pyval.Str(setting))
		}
		if !isMap {
			words = append(words, pyval.Str(item))
		}
	}
	return words
}

func (a installArgs) flags() (flags []string) {
	for _, option := range []struct {
		flag     string
		settings []string
	}{
		{"log", []string{a.Log}}, {"timeout", []string{a.Timeout}}, {"target", []string{a.Target}}, {"src", []string{a.Source}},
		{"cert", []string{a.Cert}}, {"cache-dir", []string{a.CacheDir}}, {"exists-action", []string{a.ExistsAction}},
		{"trusted-host", a.TrustedHosts}, {"no-binary", a.NoBinary}, {"editable", a.Editable},
		{"install-option", a.InstallOptions}, {"global-option", a.GlobalOptions},
	} {
		for _, setting := range option.settings {
			if setting != "" {
				flags = append(flags, "--"+option.flag+"="+setting)
			}
		}
	}
	for flag, wanted := range map[string]bool{
		"no-index": a.NoIndex, "no-cache-dir": a.NoCache, "upgrade": a.Upgrade, "force-reinstall": a.Reinstall,
		"ignore-installed": a.IgnoreInstalled, "no-deps": a.NoDeps, "pre": a.PreReleases,
	} {
		if wanted {
			flags = append(flags, "--"+flag)
		}
	}
	return append(flags, flattened(a.More, "=")...)
}

func (a installArgs) install(ctx context.Context, env *execution.Env, more ...string) (string, error) {
	// Addresses may hold passwords, so they go by the environment, and packages by a private file.
	var variables []string
	for name, setting := range map[string]string{
		"INDEX_URL": a.Index, "EXTRA_INDEX_URL": strings.Join(a.ExtraIndexes, " "), "FIND_LINKS": strings.Join(a.FindLinks, " "), "PROXY": a.Proxy,
	} {
		if setting != "" {
			variables = append(variables, "PIP_"+name+"="+setting)
		}
	}
	packages := a.packages()
	if err := cmp.Or(textedit.OneLine("A package", packages...), systool.Operands(packages...)); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp("", "saltgo-pip-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	files, err := a.stage(ctx, env, folder, packages)
	if err != nil {
		return "", err
	}
	args := slices.Concat([]string{"install"}, a.flags(), more)
	for _, file := range files {
		args = append(args, "--requirement="+file)
	}
	return a.run(ctx, env, variables, args...)
}

// stage returns the requirements files, with copies in a folder of those that the user could not read otherwise.
func (a installArgs) stage(ctx context.Context, env *execution.Env, folder string, packages []string) (files []string, err error) {
	owner := fsops.Owner{User: pyval.TextOrNone(a.User)}
	var fetch func(source, saltenv string) (string, error)
	fetch = func(source, saltenv string) (string, error) {
		name, saltenv, err := fileclient.ParseURL(source, saltenv)
		local := filepath.Join(folder, "served", name)
		if err != nil || fsops.Exists(local) {
			return local, err
		}
		text, err := env.Files().Read(ctx, source, saltenv)
		if err == nil {
			err = cmp.Or(fsops.MakeDirs(filepath.Dir(local), fsops.Perms{Mode: "0711"}), fsops.Replace(local, fsops.Bytes(text), owner.With("0400")))
		}
		for line := range strings.Lines(string(text)) { // the files that it names come along
			if fields := strings.Fields(line); err == nil && len(fields) > 1 && filepath.IsLocal(path.Join(path.Dir(name), fields[1])) &&
				!strings.Contains(fields[1], "://") && !path.IsAbs(fields[1]) && slices.Contains([]string{"-r", "-c", "--requirement", "--constraint"}, fields[0]) {
				_, err = fetch(fileclient.Scheme+path.Join(path.Dir(name), fields[1]), saltenv)
			}
		}
		return local, err
	}
	for _, file := range a.Requirements {
		if strings.HasPrefix(file, fileclient.Scheme) {
			if file, err = fetch(file, env.Saltenv(a.Saltenv)); err != nil {
				return nil, fmt.Errorf("pip requirements file not found: %w", err)
			}
		}
		files = append(files, file)
	}
	if packages != nil {
		files = append(files, filepath.Join(folder, "packages"))
		err = fsops.Replace(files[len(files)-1], fsops.Bytes([]byte(strings.Join(packages, "\n"))), owner.With("0400"))
	}
	return files, cmp.Or(err, os.Chmod(folder, 0o711))
}
