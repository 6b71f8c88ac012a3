package agent

import (
	"bufio"
	"context"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/load/publisher"
)

// ExpenseQuery asks what a master has spent. Offset is how much of its log has been counted already.
type ExpenseQuery struct {
	Node        string
	Offset      int64
	PublishPort int
}

// Expense is the CPU time that a master has used so far, and the requests that it has logged since an offset.
type Expense struct {
	CPU      time.Duration
	Requests map[string]int
	Offset   int64
	// Subscribers is the number of connections to its publish port.
	Subscribers int
}

// Expense leaves out the processes of the master's periodic work, which would be charged to whoever takes longer.
func (a *Agent) Expense(query ExpenseQuery, expense *Expense) error {
	d, err := a.daemon(query.Node)
	if err != nil {
		return err
	}
	sample := probe.Below(d.Root, probe.Activity)
	*expense = Expense{CPU: sample.CPU, Requests: map[string]int{}, Offset: query.Offset, Subscribers: probe.Connections(query.PublishPort)}
	for _, p := range sample.Processes {
		if expense.CPU -= p.CPU; !strings.Contains(p.Command, "Maintenance") && !strings.Contains(p.Command, "FileServerUpdate") {
			expense.CPU += max(p.CPU, probe.ExactCPU(p.PID))
		}
	}
	file, err := os.Open(a.logPath(query.Node))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(query.Offset, io.SeekStart); err != nil {
		return err
	}
	logged := regexp.MustCompile(`AES payload received with command (\w+)|Authentication request from`)
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadString('\n')
		if err == io.EOF { // The rest of the line is yet to be written.
			return nil
		} else if err != nil {
			return err
		}
		expense.Offset += int64(len(line))
		for _, match := range logged.FindAllStringSubmatch(line, -1) {
			if match[1] == "" {
				match[1] = "_auth"
			}
			expense.Requests[match[1]]++
		}
	}
}

// Publish publishes a job to a glob, and does not wait for its returns.
func (a *Agent) Publish(job publisher.Announcement, jid *string) (err error) {
	if none := a.withPublisher(func(p *publisher.Publisher) { *jid, err = p.Publish(a.ctx, job) }); none != nil {
		return none
	}
	return err
}

// Expense reads what a master has spent.
func (c *Client) Expense(ctx context.Context, query ExpenseQuery) (Expense, error) {
	return call[Expense](ctx, c, "Expense", query)
}

// Publish publishes a job, and gives its id.
func (c *Client) Publish(ctx context.Context, job publisher.Announcement) (string, error) {
	return call[string](ctx, c, "Publish", job)
}
