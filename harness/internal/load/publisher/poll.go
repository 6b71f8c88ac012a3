package publisher

import (
	"context"
	"encoding/json"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
)

const findJob = "saltutil.find_job"

// Salt's defaults for timeout and gather_job_timeout, which salt-api does not tell.
const (
	defaultFirstPoll = 5 * time.Second
	defaultPollEvery = 10 * time.Second
)

// poll asks the minions that are late whether they still run a job, as the salt command does, and gives the number
// asked. It asks again for as long as one of them says so, or until ctx ends.
func (p *Publisher) poll(ctx context.Context, client, jid string) (asked int) {
	ledger, wait, every := p.ledgers[client], defaultFirstPoll, defaultPollEvery
	if p.folder != nil {
		wait, every = p.folder.Timeouts()
	}
	arg, _ := json.Marshal(jid) // Text always is JSON.
	for first := true; ; first, wait = false, max(every, time.Second) {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return asked
		}
		late, running := ledger.late(jid)
		if len(late) == 0 || !first && !running {
			return asked
		}
		asked += len(late)
		question := Job{Function: findJob, Args: []json.RawMessage{arg}, Minions: late, Timeout: every}
		if _, err := p.route(client).publish(ctx, p.target(question), question); err != nil {
			return asked
		}
	}
}

// hear passes a return to a ledger.
func (l *ledger) hear(jid, id string, data *value.Map) {
	if data.At("fun") == findJob {
		found, _ := data.At("return").(*value.Map)
		if running, isText := found.At("jid").(string); isText {
			l.noteRunning(running)
		}
	}
	l.receive(jid, id, errorIn(data))
}

func (l *ledger) noteRunning(jid string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.accounts[jid]; a != nil {
		a.running = true
	}
}

// late lists the minions that a job still waits for, and says whether any was heard to run it since the last call.
func (l *ledger) late(jid string) (minions []int, running bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.account(jid)
	for _, number := range a.due {
		if a.awaited[number] {
			minions = append(minions, number)
		}
	}
	running, a.running = a.running, false
	return minions, running
}
