package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/master/runners"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/value"
)

// saltRun is one use of salt-run.
type saltRun struct {
	inv     *command.Invocation
	auth    *command.Auth
	printer *command.Printer
	client  *localclient.Client

	doc, async, quiet, showJID, argsOnStdin bool
	jid                                     string
	timeout                                 float64
	noParse                                 []string
}

func (r *saltRun) parse(ctx context.Context) error {
	r.inv.Describe("[options] <function> [arguments]", "Run a runner: a function on the master, such as jobs.lookup_jid or manage.up.")
	flags := r.inv.Flags
	flags.BoolVarP(&r.doc, "doc", "d", false, "show the documentation of all runners, a module or a function")
	r.inv.Alias("doc", "documentation")
	flags.BoolVar(&r.async, "async", false, "have the master run it, and do not wait")
	flags.BoolVar(&r.quiet, "quiet", false, "do not print the result")
	flags.BoolVar(&r.showJID, "show-jid", false, "print the job's id")
	flags.StringVar(&r.jid, "jid", "", "use this job `id`")
	flags.Float64VarP(&r.timeout, "timeout", "t", 0, "`seconds` that the runner waits for minions before asking after them")
	flags.StringSliceVar(&r.noParse, "no-parse", nil, "`names` of keyword arguments that stay text")
	flags.BoolVar(&r.argsOnStdin, "args-stdin", false, "read further arguments from standard input, one a line")
	flags.Bool("skip-grains", false, "accepted for Salt's sake; grains are loaded only for the runners that use them")
	r.auth = r.inv.AddAuthFlags("a")
	r.inv.AddOutputFlags()
	err := r.inv.Parse()
	if err == nil && r.argsOnStdin {
		err = r.inv.ReadArguments(ctx)
	}
	if err == nil && r.jid != "" && (!jobcache.ValidJID(r.jid) || r.async || r.inv.Given("auth")) {
		return command.Usagef("--jid needs a valid job id, and cannot be combined with --async or --auth")
	}
	return err
}

func runRunner(ctx context.Context, inv *command.Invocation) error {
	r := &saltRun{inv: inv}
	if err := r.parse(ctx); err != nil {
		return err
	}
	cfg, printer, err := inv.BesideMaster()
	if err != nil {
		return err
	}
	if err := config.RefuseRestrictions(cfg.Given); err != nil {
		return err
	}
	if r.timeout > 0 {
		cfg.Timeout = time.Duration(r.timeout * float64(time.Second))
		cfg.Opts.Set("timeout", r.timeout)
	}
	r.showJID = r.showJID || cfg.ShowJID
	r.printer, r.client = printer, localclient.New(cfg)
	defer r.client.Close()
	set := runners.New(cfg, runners.Options{Stdout: inv.Stdout, Progress: r.showProgress})
	defer set.Close()

	call := masterjob.Call{User: r.client.User(), JID: cmp.Or(r.jid, jobcache.NewJID())}
	if len(inv.Args) > 0 {
		call.Function, call.Args = inv.Args[0], function.ParseCommandLine(inv.Args[1:], r.noParse...)
	}
	if call.Function != "" && !r.doc && (r.async || inv.Given("auth")) {
		return r.onMaster(ctx, call)
	}
	if err := command.BecomeUser(cfg.User); err != nil {
		return err
	}
	if call.Function == "" || r.doc {
		docs := set.Docs(ctx, call.Function)
		if docs.Len() == 0 {
			return command.Failf(command.StatusFailed, "'%s' is not available.", call.Function)
		}
		return printer.PrintDocs(docs)
	}
	r.announce(call.JID)
	result := set.Run(ctx, call)
	if ctx.Err() != nil {
		return command.Failf(command.StatusFailed, "\nExiting gracefully on Ctrl-c")
	}
	return r.finish(result.Value, result.Retcode)
}

// onMaster hands the runner to the master, which checks the credentials and outlives this process.
func (r *saltRun) onMaster(ctx context.Context, call masterjob.Call) error {
	credentials, err := r.auth.Credentials(ctx, r.client)
	if err != nil {
		return err
	}
	if r.async {
		started, err := r.client.StartRunner(ctx, call.Function, call.Args, credentials)
		if err == nil {
			r.announce(started.JID)
			slog.Warn("Running in asynchronous mode. The result will be on the event bus and in the job cache. " +
				"This execution is running under tag " + started.Tag)
		}
		return err
	}
	outcome, err := r.client.Runner(ctx, call.Function, call.Args, credentials)
	if err != nil {
		return err
	}
	r.announce(outcome.JID)
	retcode := localclient.Retcode(outcome.Event.At("retcode"))
	if !outcome.Success {
		retcode = cmp.Or(retcode, command.StatusFailed)
	}
	return r.finish(outcome.Value, retcode)
}

func (r *saltRun) announce(jid string) {
	if r.showJID {
		fmt.Fprintln(r.inv.Stdout, "jid:", jid)
	}
}

func (r *saltRun) showProgress(data *value.Map) {
	if !r.quiet {
		_ = r.printer.Print(value.NewMap("suffix", "progress", "event", data), "", 0) // the result's printing reports a failure
	}
}

// finish prints a result, which may be wrapped with the name of its outputter, and exits with its retcode.
func (r *saltRun) finish(result any, retcode int) error {
	wrapper, _ := result.(*value.Map)
	outputter, _ := wrapper.At("outputter").(string)
	if wrapper.Has("data") && outputter != "" && (wrapper.Len() == 2 || r.printer.Chosen == "" || r.printer.Chosen == "highstate") {
		result = wrapper.At("data")
	}
	if !r.quiet {
		if err := r.printer.Print(result, outputter, 0); err != nil {
			return err
		}
	}
	if retcode < 0 || retcode > 255 {
		retcode = command.StatusFailed
	}
	return command.Exit(retcode)
}
