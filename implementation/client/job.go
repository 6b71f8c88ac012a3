package client

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
)

// A Job is a function to run on some minions.
type Job struct {
	// Target names the minions, in the notation of TargetType: glob (the default), pcre, list (ids between
	// commas or spaces), grain, grain_pcre, pillar, pillar_pcre, ipcidr, nodegroup or compound.
	Target, TargetType string
	// Function is an execution function, such as state.apply.
	Function string
	// Args may include [Keywords]. Minions take a text of the form name=value as a keyword too,
	// so pass text that may look like that by name.
	Args []any
	// Timeout is how long to wait before asking late minions whether they are still running the job; those that
	// are get as long as they need. Zero takes the master's timeout option. To stop waiting, end the context.
	Timeout time.Duration
	// Batch, such as "10" or "25%", limits how many minions run the job at a time. Minions that do not
	// answer a ping are then not sent the job, and are reported as silent.
	Batch string
}

// A Return is one minion's answer to a job.
type Return struct {
	Minion, JID string
	// Value is what the function returned or, if it failed, usually a message.
	Value any
	// Retcode is zero if the function succeeded.
	Retcode int
	// Silent marks a minion that never answered. It has no Value, and its Retcode is 1.
	Silent bool
}

// A Publication is a job that has been sent.
type Publication struct {
	JID string
	// Minions are those that the master expects to return.
	Minions []string
}

func (c *Client) localJob(job Job) localclient.Job {
	local := localclient.Job{
		Target: job.Target, TargetType: job.TargetType, Function: job.Function,
		Args: arguments(job.Args).Wire(), Timeout: job.Timeout, Credentials: c.credentials,
	}
	if job.TargetType == "list" {
		return local.To(strings.Fields(strings.ReplaceAll(job.Target, ",", " ")))
	}
	return local
}

// Publish sends a job without waiting for the minions. The runner jobs.lookup_jid finds their returns later.
func (c *Client) Publish(ctx context.Context, job Job) (Publication, error) {
	if job.Batch != "" {
		return Publication{}, errors.New("a job with a Batch has to be waited for, with Run or Stream")
	}
	published, err := c.local.Publish(ctx, c.localJob(job))
	return Publication{JID: published.JID, Minions: published.Minions}, public(err)
}

// Stream publishes a job each time it is ranged over, and yields one Return for every targeted minion:
// the answers as they arrive, and last the silent minions. An error ends the sequence.
// Leaving the loop early stops the waiting, not the job.
func (c *Client) Stream(ctx context.Context, job Job) iter.Seq2[Return, error] {
	return func(yield func(Return, error) bool) {
		if job.Batch != "" {
			c.streamBatch(ctx, job, yield)
			return
		}
		collection, err := c.local.Start(ctx, c.localJob(job))
		if err != nil {
			yield(Return{}, public(err))
			return
		}
		for answer, err := range collection.Returns(ctx) {
			if !yield(returnOf(answer), public(err)) {
				return
			}
		}
	}
}

func (c *Client) streamBatch(ctx context.Context, job Job, yield func(Return, error) bool) {
	var down []string
	started := false
	batch := localclient.Batch{
		Size:    job.Batch,
		Down:    func(minion string) { down = append(down, minion) },
		Started: func(localclient.Publication) { started = true },
	}
	for answer, err := range c.local.Batch(ctx, c.localJob(job), batch) {
		err = public(err)
		if started {
			err = partlyRun(err)
		}
		if !yield(returnOf(answer), err) || err != nil {
			return
		}
	}
	for _, minion := range down {
		if !yield(returnOf(localclient.Unanswered(minion, "")), nil) {
			return
		}
	}
}

func returnOf(a localclient.Return) Return {
	return Return{Minion: a.Minion, JID: a.JID, Value: a.Value, Retcode: a.Retcode, Silent: a.Silent}
}

// Run publishes a job and returns one Return for every targeted minion, sorted by id.
// With an error it also returns the answers that had arrived.
func (c *Client) Run(ctx context.Context, job Job) (answers []Return, err error) {
	for answer, failure := range c.Stream(ctx, job) {
		if err = failure; err == nil {
			answers = append(answers, answer)
		}
	}
	slices.SortFunc(answers, func(a, b Return) int { return strings.Compare(a.Minion, b.Minion) })
	return answers, err
}
