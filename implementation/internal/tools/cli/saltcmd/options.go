package saltcmd

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
)

// statusIncomplete is how Salt's tools exit when the command line lacks something.
const statusIncomplete = 42

// publishOptions are flags that travel with the job, and the fields that they become.
var publishOptions = []struct{ flag, field, usage string }{
	{"return_config", "ret_config", "`name` of an alternative configuration of the returner"},
	{"return_kwargs", "ret_kwargs", "`YAML` options for the returner"},
	{"metadata", "metadata", "`YAML` to store with the job, by which to find it later"},
	{"module-executors", "module_executors", "`YAML` list of executors for minions that have them"},
	{"executor-opts", "executor_opts", "`YAML` options for the executors"},
}

type options struct {
	target *targeting
	auth   *command.Auth

	static, async, progress, summary bool
	verbose, showJID, hideTimeout    bool
	doc, preview, dumpConfig         bool
	argsOnStdin, onlyChanges         bool
	failHard                         bool
	batch, safeBatch                 string
	batchWait                        float64
	safeLimit, subset                int
	returner, separator              string
	noParse                          []string
}

func declare(inv *command.Invocation) *options {
	inv.Describe("[options] '<target>' <function> [arguments]", "Run a function on the minions that a target names.")
	flags := inv.Flags
	o := &options{target: declareTargeting(inv)}
	flags.BoolVarP(&o.static, "static", "s", false, "print one result for all minions, when all have returned")
	flags.BoolVar(&o.async, "async", false, "print the job's id and do not wait")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "print the job's id, and name the minions in a summary")
	flags.BoolVar(&o.showJID, "show-jid", false, "print the job's id")
	flags.BoolVar(&o.hideTimeout, "hide-timeout", false, "leave out the minions that do not return")
	flags.BoolVarP(&o.progress, "progress", "p", false, "show a progress bar and a summary in place of the returns")
	flags.BoolVar(&o.summary, "summary", false, "count the returns at the end")
	flags.StringVarP(&o.batch, "batch", "b", "", "run on this `many` minions at a time, such as 10 or 25%")
	inv.Alias("batch", "batch-size")
	flags.Float64Var(&o.batchWait, "batch-wait", 0, "`seconds` before a finished minion's place is given to the next")
	flags.IntVar(&o.safeLimit, "batch-safe-limit", 0, "run in batches if the target names at least this `many` minions")
	flags.StringVar(&o.safeBatch, "batch-safe-size", "8", "`size` of the batches under --batch-safe-limit")
	flags.BoolVar(&o.failHard, "failhard", false, "stop a batch run at the first failure")
	flags.IntVar(&o.subset, "subset", 0, "run on this `many` of the targeted minions, drawn at random")
	flags.BoolVar(&o.preview, "preview-target", false, "list the minions that the target names, and run nothing")
	flags.BoolVarP(&o.doc, "doc", "d", false, "show the documentation of a module or function")
	inv.Alias("doc", "documentation")
	flags.StringVar(&o.returner, "return", "", "also send the results to these `returners`")
	for _, option := range publishOptions {
		flags.String(option.flag, "", option.usage)
	}
	flags.StringVar(&o.separator, "args-separator", ",", "`text` between the arguments of a compound command's functions")
	flags.StringSliceVar(&o.noParse, "no-parse", nil, "`names` of keyword arguments that stay text")
	flags.BoolVar(&o.argsOnStdin, "args-stdin", false, "read further arguments from standard input, one a line")
	flags.BoolVar(&o.onlyChanges, "output-diff", false, "show only the states that changed")
	flags.BoolVar(&o.dumpConfig, "config-dump", false, "print the master's configuration and exit")
	o.auth = inv.AddAuthFlags("a")
	inv.AddOutputFlags()
	return o
}

// job builds the job that the command line describes.
func (o *options) job(inv *command.Invocation) (localclient.Job, error) {
	words := slices.Clone(inv.Args)
	if o.doc {
		if len(words) == 0 {
			words = []string{"*"}
		}
		if len(words) == 1 || words[1] != "sys.doc" {
			words = slices.Insert(words, 1, "sys.doc")
		}
	}
	if len(words) == 0 {
		return localclient.Job{}, command.Failf(statusIncomplete, "Cannot execute command without defining a target. Try salt --help.")
	}
	job, err := o.target.job(words[0])
	if err != nil || o.preview {
		return job, err
	}
	if len(words) == 1 {
		return job, command.Failf(statusIncomplete, "Incomplete options passed. Try salt --help.")
	}
	job.Returner = o.returner
	for _, option := range publishOptions {
		if text, _ := inv.Flags.GetString(option.flag); text != "" {
			job.Options.Set(option.field, function.ParseValue(text))
		}
	}
	if !strings.Contains(words[1], ",") {
		job.Function, job.Args = words[1], function.ParseCommandLine(words[2:], o.noParse...).Wire()
		return job, nil
	}
	names := strings.Split(words[1], ",")
	groups := splitArguments(words[2:], o.separator, len(names))
	if len(groups) < len(names) {
		return job, command.Failf(statusIncomplete, "Cannot execute compound command without defining all arguments.")
	} else if len(groups) > len(names) {
		return job, command.Failf(statusIncomplete, "Cannot execute compound command with more arguments than commands.")
	}
	functions := make([]any, len(names))
	for i, name := range names {
		functions[i] = name
		job.Args = append(job.Args, function.ParseCommandLine(groups[i], o.noParse...).Wire())
	}
	job.Function = functions
	return job, nil
}

// splitArguments shares a compound command's words among its functions. If just the right number of
// separators stand alone only those count, so that an argument can hold one; otherwise every one does.
func splitArguments(words []string, separator string, functions int) [][]string {
	alone := 0
	for _, word := range words {
		if word == separator {
			alone++
		}
	}
	groups := [][]string{nil}
	for _, word := range words {
		pieces := []string{word}
		if word == separator || alone != functions-1 && separator != "" {
			pieces = strings.Split(word, separator)
		}
		for i, piece := range pieces {
			if i > 0 {
				groups = append(groups, nil)
			}
			if piece != "" || len(pieces) == 1 {
				groups[len(groups)-1] = append(groups[len(groups)-1], piece)
			}
		}
	}
	return groups
}
