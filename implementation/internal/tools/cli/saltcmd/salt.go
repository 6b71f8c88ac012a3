// Package saltcmd holds the two commands that publish jobs: salt and salt-cp.
package saltcmd

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/value"
)

type returns = iter.Seq2[localclient.Return, error]

// run is one use of the salt command.
type run struct {
	*options
	inv     *command.Invocation
	client  *localclient.Client
	printer *command.Printer
	job     localclient.Job
	// jid names the job that was published last.
	jid string
}

// Salt is the salt command.
func Salt(ctx context.Context, inv *command.Invocation) error {
	r := &run{options: declare(inv), inv: inv}
	if err := inv.Parse(); err != nil {
		return err
	}
	if r.argsOnStdin {
		if err := inv.ReadArguments(ctx); err != nil {
			return err
		}
	}
	cfg, printer, err := inv.BesideMaster()
	if err != nil {
		return err
	}
	if r.dumpConfig {
		return printer.Print(cfg.Opts, "yaml", 0)
	}
	if r.job, err = r.options.job(inv); err != nil {
		return err
	}
	r.printer, r.client = printer, localclient.New(cfg)
	defer r.client.Close()
	r.summary = r.summary || cfg.CLISummary
	r.showJID = r.showJID || cfg.ShowJID
	r.hideTimeout = r.hideTimeout || cfg.ShowTimeout.Off
	if r.onlyChanges {
		printer.Options.Config.StateOutputDiff = true
	}
	if r.preview {
		minions, err := r.targeted()
		if err != nil {
			return err
		}
		return r.printAll(value.From(minions), len(minions), "")
	}
	if r.job.Credentials, err = r.auth.Credentials(ctx, r.client); err != nil {
		return err
	}
	return r.explain(ctx, r.execute(ctx))
}

func (r *run) targeted() ([]string, error) {
	selection, err := minioncache.OpenFleet(r.client.Config()).Select(
		minioncache.Query{Target: r.job.Target, Type: r.job.TargetType, Delimiter: r.target.delimiter})
	selection.DropUnknown()
	return selection.Minions, err
}

func (r *run) execute(ctx context.Context) (err error) {
	if r.inv.Given("subset") {
		if r.job, err = r.client.Subset(ctx, r.job, r.subset); err != nil {
			return err
		}
	}
	if r.batch == "" && r.safeLimit > 1 {
		minions, err := r.targeted()
		if err != nil {
			return err
		}
		if len(minions) >= r.safeLimit {
			fmt.Fprintln(r.inv.Stdout, "\nNOTICE: Too many minions targeted, switching to batch execution.")
			r.batch = r.safeBatch
		}
	}
	switch {
	case r.batch != "" && r.static:
		return r.showTogether(r.client.Batch(ctx, r.job, r.batchSettings()))
	case r.batch != "":
		return r.showBatches(ctx)
	case r.async:
		published, err := r.client.Publish(ctx, r.job)
		if err == nil {
			fmt.Fprintln(r.inv.Stdout, "Executed command with job ID:", published.JID)
		}
		return err
	}
	collection, err := r.client.Start(ctx, r.job)
	if err != nil {
		return err
	}
	r.jid = collection.JID
	if r.static {
		return r.showTogether(collection.Returns(ctx))
	}
	r.announce()
	switch {
	case r.progress:
		return r.showProgress(collection.Returns(ctx), len(collection.Minions))
	case r.job.Function == "sys.doc":
		return r.showDocs(collection.Returns(ctx))
	}
	return r.showEach(collection.Returns(ctx))
}

func (r *run) announce() {
	if r.verbose {
		heading := "Executing job with jid " + r.jid
		fmt.Fprintf(r.inv.Stdout, "%s\n%s\n\n", heading, strings.Repeat("-", len(heading)))
	} else if r.showJID {
		fmt.Fprintln(r.inv.Stdout, "jid:", r.jid)
	}
}

// explain words a failure as Salt does. Salt exits with 0 after most of them, which is not copied.
func (r *run) explain(ctx context.Context, err error) error {
	_, refused := errors.AsType[*localclient.RefusedError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && r.jid != "":
		return command.Failf(command.StatusFailed, "\nThis job's jid is: %s\nExiting gracefully on Ctrl-c\n%s",
			r.jid, localclient.LookupAdvice(r.jid))
	case errors.Is(err, localclient.ErrNoMinions):
		fmt.Fprintln(r.inv.Stdout, err)
		return r.printAll(value.NewMap(), 0, "")
	case refused || errors.Is(err, localclient.ErrMasterDown) || errors.Is(err, localclient.ErrNoReply):
		if err := r.printer.Print(err.Error(), "", 1); err != nil {
			return err
		}
		return command.Exit(command.StatusFailed)
	}
	return err
}

// printAll prints a whole result that covers count minions; covering none is a failure.
func (r *run) printAll(data any, count int, out string) error {
	if err := r.printer.Print(data, out, 0); err != nil || count > 0 {
		return err
	}
	return errNoReturn()
}

func errNoReturn() error { return command.Failf(command.StatusUsage, "ERROR: No return received") }

func (r *run) printOne(answer localclient.Return) error {
	if answer.Silent {
		answer.Value, answer.Out = localclient.NoResponse(answer.JID), "no_return"
	}
	return r.printer.Print(value.NewMap(answer.Minion, answer.Value), answer.Out, answer.Retcode)
}

func (r *run) showEach(answers returns) error {
	var counts tally
	for answer, err := range answers {
		if err != nil {
			return err
		}
		if answer.Silent && r.hideTimeout && !r.verbose {
			continue
		}
		counts.add(answer)
		if err := r.printOne(answer); err != nil {
			return err
		}
	}
	if r.summary && r.printer.Chosen == "" {
		counts.print(r.inv.Stdout, r.verbose)
	}
	return counts.verdict()
}

// showTogether is --static. As in Salt the result holds only the minions that answered, and the exit
// status does not depend on what they said; the silent ones are named on standard error.
func (r *run) showTogether(answers returns) error {
	gathered, err := localclient.Gather(answers)
	if err != nil {
		return err
	}
	var counts tally
	together := value.NewMap()
	for _, answer := range gathered {
		counts.add(answer)
		if !answer.Silent {
			together.Set(answer.Minion, answer.Value)
		}
	}
	if len(counts.silent) > 0 && !r.hideTimeout {
		fmt.Fprintln(r.inv.Stderr, "Minions not responding:", strings.Join(counts.silent, " "))
	}
	out := ""
	if name, _ := r.job.Function.(string); strings.HasPrefix(name, "state.") {
		out = "highstate"
	}
	return r.printAll(together, together.Len(), out)
}

func (r *run) batchSettings() localclient.Batch {
	return localclient.Batch{Size: r.batch, Wait: seconds(r.batchWait), FailHard: r.failHard}
}

func (r *run) showBatches(ctx context.Context) error {
	batch := r.batchSettings()
	batch.Down = func(minion string) {
		fmt.Fprintf(r.inv.Stdout, "Minion %s did not respond. No job will be sent.\n", minion)
	}
	batch.Started = func(group localclient.Publication) {
		fmt.Fprintf(r.inv.Stdout, "\nExecuting run on %s\n\n", pyval.Repr(value.From(group.Minions)))
		r.jid = group.JID
		r.announce()
	}
	var counts tally
	status := 0
	for answer, err := range r.client.Batch(ctx, r.job, batch) {
		if err != nil {
			return err
		}
		counts.add(answer)
		if err := r.printOne(answer); err != nil {
			return err
		}
		if answer.Retcode != 0 {
			status = max(status, min(answer.Retcode, 255), 1)
			if r.failHard {
				fmt.Fprintf(r.inv.Stderr, "Minion %s returned with non-zero exit code. Batch run stopped due to failhard\n", answer.Minion)
			}
		}
	}
	if r.summary && r.printer.Chosen == "" {
		counts.print(r.inv.Stdout, r.verbose)
	}
	if counts.total() == 0 {
		return errNoReturn()
	}
	return command.Exit(status)
}

// showDocs prints each function's documentation once, whichever minions have it.
func (r *run) showDocs(answers returns) error {
	gathered, err := localclient.Gather(answers)
	if err != nil {
		return err
	}
	docs, answered := value.NewMap(), false
	for _, answer := range gathered {
		if own, isMap := answer.Value.(*value.Map); isMap {
			answered = true
			for name, doc := range own.All() {
				if !docs.Has(name) && pyval.Truthy(doc) {
					docs.Set(name, doc)
				}
			}
		}
	}
	if !answered {
		return command.Failf(command.StatusUsage, "No minions found to gather docs from")
	}
	return r.printer.PrintDocs(docs)
}
