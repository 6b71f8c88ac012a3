package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/modules/sys"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// Exit statuses of salt-call, besides the shared ones and a function's own.
const (
	statusKeyNotAccepted  = 2
	statusUnknownFunction = 255
)

// callFlags are salt-call's own flags.
type callFlags struct {
	grains, doc, local, passthrough, printMetadata, noReturn bool
	master, id, metadata                                     string
	returners, moduleDirs, noParse                           []string
	fileRoots, pillarRoots, statesDirs                       []string
}

func declareCallFlags(inv *command.Invocation) *callFlags {
	f, flags := &callFlags{}, inv.Flags
	flags.BoolVarP(&f.grains, "grains", "g", false, "print the grains")
	flags.BoolVarP(&f.doc, "doc", "d", false, "print the documentation of a module or function, or of all")
	inv.Alias("doc", "documentation")
	flags.BoolVar(&f.local, "local", false, "run without a master")
	flags.StringVar(&f.master, "master", "", "use this `master` instead of the configured one")
	flags.StringVar(&f.id, "id", "", "use this minion `id` instead of the configured one")
	flags.StringArrayVar(&f.fileRoots, "file-root", nil, "a `folder` of the base environment's files; may be repeated")
	flags.StringArrayVar(&f.pillarRoots, "pillar-root", nil, "a `folder` of the base environment's pillar; may be repeated")
	flags.StringArrayVar(&f.statesDirs, "states-dir", nil, "a `folder` of Python state modules")
	flags.StringSliceVarP(&f.moduleDirs, "module-dirs", "m", nil, "a `folder` of Python execution modules")
	flags.StringSliceVar(&f.returners, "return", nil, "also give the result to these `returners`")
	flags.StringSliceVar(&f.noParse, "no-parse", nil, "`keywords` whose values stay text")
	flags.BoolVar(&f.passthrough, "retcode-passthrough", false, "exit with the function's own return code")
	flags.BoolVar(&f.printMetadata, "metadata", false, "print the job's whole return, not only the result")
	flags.StringVar(&f.metadata, "set-metadata", "", "`YAML` to attach to the return")
	flags.BoolVar(&f.noReturn, "no-return-event", false, "do not send the result to the master")
	flags.IntP("timeout", "t", 0, "`seconds` to wait for the master to accept a sign-in")
	flags.String("cachedir", "", "use this cache `folder` instead of the configured one")
	flags.Bool("skip-grains", false, "load no grains")
	flags.Bool("refresh-grains-cache", false, "accepted for Salt's sake; grains are never cached")
	inv.AddOutputFlags()
	return f
}

// overrides returns the options that the flags stand for.
func (f *callFlags) overrides(inv *command.Invocation) *value.Map {
	options := value.NewMap("__cli", inv.Name, "caller", true)
	set := func(flag, option string, setting any) {
		if inv.Given(flag) {
			options.Set(option, value.From(setting))
		}
	}
	seconds, _ := inv.Flags.GetInt("timeout")
	set("timeout", "auth_timeout", seconds)
	set("timeout", "auth_tries", 1)
	set("local", "local", f.local)
	skipGrains, _ := inv.Flags.GetBool("skip-grains")
	set("skip-grains", "skip_grains", skipGrains)
	cache, _ := inv.Flags.GetString("cachedir")
	set("cachedir", "cachedir", absolutePaths([]string{cache})[0])
	set("master", "master", f.master)
	set("id", "id", f.id)
	set("file-root", "file_roots", value.NewMap("base", absolutePaths(f.fileRoots)))
	set("pillar-root", "pillar_roots", value.NewMap("base", absolutePaths(f.pillarRoots)))
	set("states-dir", "states_dirs", absolutePaths(f.statesDirs))
	set("module-dirs", "module_dirs", absolutePaths(f.moduleDirs))
	if f.grains || f.doc {
		options.Set("local", true) // neither needs the master
		options.Set("use_master_when_local", false)
	}
	return options
}

func absolutePaths(paths []string) []string {
	absolute := slices.Clone(paths)
	for i, path := range paths {
		if resolved, err := filepath.Abs(path); err == nil {
			absolute[i] = resolved
		}
	}
	return absolute
}

// runCall is salt-call.
func runCall(ctx context.Context, inv *command.Invocation, parts Parts) error {
	inv.Describe("[options] <function> [arguments]", "Run a function on this minion, with or without a master.")
	flags := declareCallFlags(inv)
	if err := inv.Parse(); err != nil {
		return err
	}
	if len(inv.Args) == 0 && !flags.grains && !flags.doc {
		return command.Usagef("Requires function, --grains or --doc")
	}
	cfg, err := config.LoadMinion(inv.ConfigFile("minion"), flags.overrides(inv))
	if err != nil {
		return err
	}
	if inv.Given("cachedir") && !cfg.Given.Has("extension_modules") {
		cfg.ExtensionModules = filepath.Join(cfg.CacheDir, "extmods")
		cfg.Opts.Set("extension_modules", cfg.ExtensionModules)
	}
	if err := cmp.Or(command.BecomeUser(cfg.User), inv.StartLogging(cfg.Logging)); err != nil {
		return err
	}
	config.WarnOfUnimplemented(cfg.Unimplemented())
	if len(flags.fileRoots)+len(flags.pillarRoots) > 0 && !cfg.LocalFiles() {
		slog.Warn("--file-root and --pillar-root have no effect without --local")
	}
	printer, err := inv.Printer(cfg.Output)
	if err != nil {
		return err
	}

	caller, err := minion.NewCaller(ctx, cfg, parts.Minion)
	if errors.Is(err, protocol.ErrPending) {
		return command.Failf(statusKeyNotAccepted, "Minion failed to authenticate with the master, has the minion key been accepted?")
	} else if err != nil {
		return err
	}
	defer caller.Close()
	switch {
	case flags.grains:
		return printer.Print(value.NewMap("local", caller.Env().Grains()), "grains", 0)
	case flags.doc:
		return printCallDocs(inv, caller)
	}
	return flags.call(ctx, inv, caller, printer)
}

func printCallDocs(inv *command.Invocation, caller *minion.Caller) error {
	prefix := append(inv.Args, "")[0]
	for _, entry := range sys.Describe(caller.Env().Functions()) {
		if strings.HasPrefix(entry.Name, prefix) {
			if _, err := fmt.Fprintf(inv.Stdout, "%s:\n\n    %s\n\n", entry.Name, entry.Usage()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *callFlags) call(ctx context.Context, inv *command.Invocation, caller *minion.Caller, printer *command.Printer) error {
	job := minion.Command{Function: inv.Args[0], Words: inv.Args[1:], NoParse: f.noParse, Returners: f.returners, NoReturn: f.noReturn}
	if f.metadata != "" {
		job.Metadata = function.ParseValue(f.metadata)
	}
	result, load := caller.Execute(ctx, job)
	if result.Suggestions != nil {
		return cmp.Or(printer.Print(value.NewMap("local", result.Suggestions), "nested", 1), command.Exit(command.StatusFailed))
	}
	if result.Err != nil {
		return callFailure(job.Function, result)
	}
	shown, outputter := result.Value, result.Outputter
	if f.printMetadata {
		shown, outputter = load, "nested"
	}
	if err := printer.Print(value.NewMap("local", shown), outputter, result.Retcode); err != nil {
		return err
	}
	switch {
	case result.Retcode == 0:
		return nil
	case f.passthrough:
		return command.Exit(result.Retcode & 0xff)
	}
	return command.Exit(command.StatusFailed)
}

func callFailure(name string, result minion.Result) error {
	missing, isMissing := errors.AsType[*function.NotAvailableError](result.Err)
	_, isArgument := errors.AsType[*function.ArgumentError](result.Err)
	switch {
	case isMissing && missing.Name == name:
		return command.Failf(statusUnknownFunction, "%v", missing)
	case result.Usage != "":
		return command.Failf(command.StatusFailed, "\nPassed invalid arguments: %v.\n\nUsage:\n\n    %s", result.Err, result.Usage)
	case isArgument:
		return command.Failf(command.StatusFailed, "%v", result.Err)
	}
	return command.Failf(command.StatusFailed, "Error running '%s': %v", name, result.Err)
}
