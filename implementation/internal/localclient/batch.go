package localclient

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Batch limits how many minions run a job at a time.
type Batch struct {
	// Size is a count, such as "10", or a share of the minions that are up, such as "25%".
	Size string
	// Wait is how long a finished minion's place stays empty.
	Wait time.Duration
	// FailHard ends the run at the first failure.
	FailHard bool
	// Down, if set, hears of each minion that is left out because it did not answer a ping.
	Down func(minion string)
	// Started, if set, hears of each job that is published.
	Started func(Publication)
}

// concurrency returns how many of total minions may run at a time.
func (b Batch) concurrency(total int) (int, error) {
	if strings.Contains(b.Size, "%") {
		if percent, err := strconv.ParseFloat(strings.Trim(b.Size, "%"), 64); err == nil && percent > 0 {
			return max(int(min(percent, 100)*float64(total)/100), 1), nil
		}
	} else if count, err := strconv.Atoi(b.Size); err == nil && count > 0 {
		return count, nil
	}
	return 0, fmt.Errorf("Invalid batch data sent: %s\nData must be in the form of %%10, 10%% or 3", b.Size)
}

// Batch runs a job on the targeted minions that answer a ping, starting another whenever one finishes.
// An error ends the sequence; minions that have started by then go on, and no others start.
func (c *Client) Batch(ctx context.Context, job Job, batch Batch) iter.Seq2[Return, error] {
	return func(yield func(Return, error) bool) {
		if _, err := batch.concurrency(1); err != nil {
			yield(Return{}, err)
			return
		}
		up, err := c.ping(ctx, job, batch.Down)
		if err == nil {
			job.JID = "" // each group is a job of its own
			run := batchRun{client: c, job: job, batch: batch, waiting: up, results: make(chan Return, len(up))}
			run.free, _ = batch.concurrency(len(up))
			err = run.drive(ctx, func(answer Return) bool { return yield(answer, nil) })
		}
		if err != nil {
			yield(Return{}, err)
		}
	}
}

func (c *Client) ping(ctx context.Context, job Job, down func(string)) (up []string, err error) {
	pings, err := c.Run(ctx, job.derive("test.ping"))
	for _, ping := range pings {
		if !ping.Silent {
			up = append(up, ping.Minion)
		} else if down != nil {
			down(ping.Minion)
		}
	}
	slices.Sort(up)
	return up, err
}

type batchRun struct {
	client  *Client
	job     Job
	batch   Batch
	waiting []string
	free    int
	// reopening holds, in order, the times at which a finished minion makes room for the next.
	reopening []time.Time
	results   chan Return
}

func (r *batchRun) drive(ctx context.Context, report func(Return) bool) error {
	var collectors sync.WaitGroup
	defer collectors.Wait()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	for remaining := len(r.waiting); remaining > 0; {
		// Returns that are already here come first: one of them may be the failure that ends the run.
		if r.free > 0 && len(r.waiting) > 0 && len(r.results) == 0 {
			group := r.waiting[:min(r.free, len(r.waiting))]
			r.waiting, r.free = r.waiting[len(group):], r.free-len(group)
			collection, err := r.client.Start(ctx, r.job.To(group))
			if errors.Is(err, ErrNoMinions) { // their keys have gone since the ping
				r.giveUpOn(group, "")
				continue
			} else if err != nil {
				return err
			}
			if r.batch.Started != nil {
				r.batch.Started(Publication{JID: collection.JID, Minions: group})
			}
			collectors.Go(func() { r.collect(ctx, collection, slices.Clone(group), abort) })
		}
		var reopened <-chan time.Time
		if len(r.reopening) > 0 {
			reopened = time.After(time.Until(r.reopening[0]))
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-reopened:
			r.reopening, r.free = r.reopening[1:], r.free+1
		case answer := <-r.results:
			if !report(answer) || r.batch.FailHard && answer.Retcode != 0 {
				return nil
			}
			remaining--
			if r.batch.Wait > 0 {
				r.reopening = append(r.reopening, time.Now().Add(r.batch.Wait))
			} else {
				r.free++
			}
		}
	}
	return nil
}

// collect passes on exactly one result for each member of the group.
func (r *batchRun) collect(ctx context.Context, collection *Collection, group []string, abort context.CancelCauseFunc) {
	for answer, err := range collection.Returns(ctx) {
		if err != nil {
			abort(err)
			return
		}
		if at, member := slices.BinarySearch(group, answer.Minion); member {
			group = slices.Delete(group, at, at+1)
			r.results <- answer
		}
	}
	r.giveUpOn(group, collection.JID)
}

func (r *batchRun) giveUpOn(minions []string, jid string) {
	for _, minion := range minions {
		r.results <- Unanswered(minion, jid)
	}
}

// Subset aims a job at count minions, drawn at random from the targeted ones that are up and have its function.
func (c *Client) Subset(ctx context.Context, job Job, count int) (Job, error) {
	if count < 1 {
		return job, fmt.Errorf("a subset needs at least one minion, not %d", count)
	}
	needed, compound := job.Function.([]any)
	if !compound {
		needed = []any{job.Function}
	}
	listings, err := c.Run(ctx, job.derive("sys.list_functions"))
	if err != nil {
		return job, err
	}
	var able []string
	for _, listing := range listings {
		functions, _ := listing.Value.([]any)
		if !slices.ContainsFunc(needed, func(name any) bool { return !slices.Contains(functions, name) }) {
			able = append(able, listing.Minion)
		}
	}
	if len(able) == 0 {
		return job, ErrNoMinions
	}
	rand.Shuffle(len(able), func(i, j int) { able[i], able[j] = able[j], able[i] })
	return job.To(able[:min(count, len(able))]), nil
}
