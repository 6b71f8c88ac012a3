package agent

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/harness/internal/load/publisher"
)

// Pulse reads the host.
func (c *Client) Pulse(ctx context.Context) (Pulse, error) {
	return call[Pulse](ctx, c, "Pulse", false)
}

// Follow samples a daemon that someone else started.
func (c *Client) Follow(ctx context.Context, foreign Foreign) error {
	return do(ctx, c, "Follow", foreign)
}

// OpenPublisher gets ready to publish jobs.
func (c *Client) OpenPublisher(ctx context.Context, config publisher.Config) error {
	return do(ctx, c, "OpenPublisher", config)
}

// Call publishes a job and waits for its returns.
func (c *Client) Call(ctx context.Context, job publisher.Job) (publisher.Answers, error) {
	return call[publisher.Answers](ctx, c, "Call", job)
}

// Doubled closes a job's books.
func (c *Client) Doubled(ctx context.Context, jid string) ([]int, error) {
	return call[[]int](ctx, c, "Doubled", jid)
}

// LogIn logs in to salt-api.
func (c *Client) LogIn(ctx context.Context, timeout time.Duration) (Outcome, error) {
	return call[Outcome](ctx, c, "LogIn", timeout)
}

// JoinMinion waits for a minion to join.
func (c *Client) JoinMinion(ctx context.Context, number int) (Outcome, error) {
	return call[Outcome](ctx, c, "JoinMinion", number)
}

// LeaveMinion disconnects a minion.
func (c *Client) LeaveMinion(ctx context.Context, number int) (waiting string, err error) {
	return call[string](ctx, c, "LeaveMinion", number)
}

// Act runs one operation of a minion.
func (c *Client) Act(ctx context.Context, action Action) (Outcome, error) {
	return call[Outcome](ctx, c, "Act", action)
}

// Fates says how far minions got with a job.
func (c *Client) Fates(ctx context.Context, inquiry Inquiry) ([]Fate, error) {
	return call[[]Fate](ctx, c, "Fates", inquiry)
}
