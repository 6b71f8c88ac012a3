package cmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/minion/grains"
	"github.com/saltsim/saltsim/implementation/internal/modules/cp"
	"github.com/saltsim/saltsim/implementation/value"
)

type scriptArgs struct {
	Source string `arg:"source,required"`
	Args   any    `arg:"args"`
	options
}

func script(ctx context.Context, env *execution.Env, a scriptArgs) (any, error) {
	source, err := env.Files().Read(ctx, a.Source, env.Saltenv(a.Saltenv))
	if errors.Is(err, fs.ErrNotExist) {
		slog.Error("A script cannot be run", "error", err)
		return value.NewMap("pid", int64(0), "retcode", int64(1), "stdout", "", "stderr", "", "cache_error", true), nil
	}
	if err == nil && a.Template != "" {
		source, err = cp.Render(ctx, env, cp.Template{
			Engine: a.Template, Name: a.Source, Text: source, Saltenv: a.Saltenv, Variables: a.Extra,
		})
	}
	if err != nil {
		return nil, err
	}
	if a.published() && !permitted(ctx, env, a.Source) {
		return nil, fmt.Errorf(`The shell command "%s" is not permitted`, a.Source)
	}
	name, _, _ := strings.Cut(a.Source, "?")
	path, err := writeScript(source, a.Cwd, filepath.Ext(name), a.Runas)
	if err != nil {
		return nil, err
	}
	if !a.Background {
		defer os.Remove(path)
	}

	// Through a shell, text arguments are expanded and a script needs no #! line.
	var words []string
	if _, isList := a.Args.([]any); isList || a.Args == nil {
		err = function.Convert(a.Args, &words)
	} else if a.usesShell(env) {
		shell := cmp.Or(a.Shell, grains.Shell())
		return a.runWords(ctx, env, path, []string{shell, "-c", `"$0" ` + pyval.Str(a.Args), path})
	} else {
		words, err = subprocess.SplitWords(pyval.Str(a.Args))
	}
	if err != nil {
		return nil, function.BadArguments("Invalid value for 'args': %v", err)
	}
	argv := append([]string{path}, words...)
	if !bytes.HasPrefix(source, []byte("#!")) && !bytes.HasPrefix(source, []byte("\x7fELF")) {
		argv = append([]string{cmp.Or(a.Shell, grains.Shell())}, argv...)
	}
	return a.runWords(ctx, env, path, argv)
}

func scriptRetcode(ctx context.Context, env *execution.Env, a scriptArgs) (any, error) {
	a.Template = cmp.Or(a.Template, "jinja")
	result, err := script(ctx, env, a)
	retcode, _ := pyval.Step(value.From(result), "retcode")
	return retcode, err
}

// writeScript stores a program that only its owner may read and run.
func writeScript(source []byte, dir, extension, owner string) (path string, err error) {
	account, known := accounts.UserNamed(owner) // this may start a process, so it comes before the lock
	// A child forked while the file is open for writing would make running it fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.CreateTemp(dir, "__salt.tmp.*"+extension)
	if err != nil {
		return "", err
	}
	_, err = file.Write(source)
	if known {
		err = errors.Join(err, file.Chown(account.UID, -1))
	}
	if err = errors.Join(err, file.Chmod(0o500), file.Close()); err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), err
}

type codeArgs struct {
	Lang string   `arg:"lang,required"`
	Code string   `arg:"code,required"`
	Args []string `arg:"args,keyword"`
	options
}

func execCodeAll(ctx context.Context, env *execution.Env, a codeArgs) (Result, error) {
	path, err := writeScript([]byte(a.Code), "", "", a.Runas)
	if err != nil {
		return Result{}, err
	}
	defer os.Remove(path)
	a.PythonShell = new(false)
	return a.run(ctx, env, value.From(append([]string{a.Lang, path}, a.Args...)))
}

func execCode(ctx context.Context, env *execution.Env, a codeArgs) (string, error) {
	result, err := execCodeAll(ctx, env, a)
	return result.Stdout, err
}
