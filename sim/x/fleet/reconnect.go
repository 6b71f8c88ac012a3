package fleet

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// listener listens for jobs, and finds its way back to a master that went away as Salt's minion does.
//
// A ZeroMQ socket reconnects by itself, so the minion keeps its old session and the fleet signs in together at the next
// job. Over TCP, or once zmq_monitor or master_alive_interval has shown the loss, it signs in first and fires its start
// events again.
type listener struct {
	*process
	onConnect     func()
	began         time.Time
	first, redial time.Duration
	// noticed is when the minion finds out that it has lost the master, or zero for never.
	noticed time.Time
}

// stayConnected does not wait. The process is ended once the minion has left or been turned away.
func (p *process) stayConnected() {
	first := p.firstRedial()
	l := &listener{process: p, onConnect: p.announce, began: time.Now(), first: first, redial: first}
	l.listen()
}

func (l *listener) listen() {
	subscriber := protocol.Subscriber{Arrived: func() { l.waitWhileStalled(l.ctx) }, Job: l.receive, Connected: l.connected, Lost: l.lost}
	l.link.Listen(l.ctx, subscriber, func(why error) {
		if err := l.recover(why); err != nil {
			l.end(err)
		} else {
			l.listen()
		}
	})
}

func (l *listener) connected() {
	if l.onConnect != nil {
		l.work.Go(l.onConnect)
	}
	l.onConnect, l.redial, l.noticed = nil, l.first, time.Time{}
	if observe := l.fleet.config.Observer.Connected; observe != nil {
		observe(l.id)
	}
}

func (l *listener) lost(why error) {
	l.noticed = l.noticesLoss(l.began)
	if observe := l.fleet.config.Observer.Lost; observe != nil {
		observe(l.id, why)
	}
}

// recover returns when it is time to connect again, or with the reason not to.
func (l *listener) recover(why error) error {
	if l.fleet.windingDown.Load() {
		l.stop(why)
	}
	if l.ctx.Err() != nil || l.link.IsFinal(why) {
		return why
	} else if l.onConnect != nil {
		l.noteWaiting(why)
	}
	options := l.fleet.options
	wait := options.TCPBackoff.Duration()
	if l.link.OverZeroMQ() {
		wait = l.redial + time.Duration(l.draw()*float64(l.first))
		if most := time.Duration(options.ReconMaxMillis) * time.Millisecond; most > l.first {
			l.redial = min(2*l.redial, most)
		}
	}
	if l.noticed.IsZero() || time.Until(l.noticed) >= wait {
		return sleep(l.ctx, wait)
	}
	if err := sleep(l.ctx, time.Until(l.noticed)); err != nil {
		return err
	}
	l.noticed, l.onConnect = time.Time{}, func() { _ = l.fireStartEvents() } // Salt does not insist on them either.
	return l.rejoin()
}

// firstRedial is drawn once for a daemon's run.
func (p *process) firstRedial() time.Duration {
	millis := float64(p.fleet.options.ReconMillis)
	if p.fleet.options.ReconRandomize {
		millis += p.draw() * float64(p.fleet.options.ReconMaxMillis)
	}
	return time.Duration(millis * float64(time.Millisecond))
}

func (p *process) noticesLoss(began time.Time) time.Time {
	interval := p.fleet.options.AliveInterval.Duration()
	switch {
	case !p.link.OverZeroMQ(), p.fleet.options.ZMQMonitor && p.fleet.release.heedsMonitor():
		return time.Now()
	case interval > 0:
		return began.Add(time.Since(began).Truncate(interval) + interval)
	}
	return time.Time{}
}

// rejoin starts the daemon again once master_tries attempts have failed.
func (p *process) rejoin() error {
	options := p.fleet.options
	for attempt := 1; ; attempt++ {
		err := p.link.SignIn(p.ctx)
		if err == nil || p.ctx.Err() != nil || p.link.IsFinal(err) {
			return err
		}
		p.noteWaiting(err)
		if attempt == options.MasterTries {
			break
		}
		if err := sleep(p.ctx, max(options.AcceptanceWait.Duration(), shortestRest)); err != nil {
			return err
		}
	}
	if err := sleep(p.ctx, p.wholeSeconds(1, options.ReauthDelay)); err != nil {
		return err
	}
	return p.signIn()
}

// wholeSeconds draws as Salt does, so that a herd comes in waves a second apart.
func (m *minion) wholeSeconds(least, most profile.Seconds) time.Duration {
	if most <= least {
		return least.Duration()
	}
	return (least + profile.Seconds(int(m.draw()*float64(most-least+1)))).Duration()
}

// eventTimeout is fixed in Salt for what its daemon sends by itself.
const eventTimeout = time.Minute

// returnPatience is that of a job's return and of mine data.
func (m *minion) returnPatience() protocol.Patience {
	return protocol.Patience{Timeout: m.fleet.options.ReturnTimeout(m.draw()), Tries: m.fleet.options.ReturnTries}
}

// requestPatience is that of files, pillar and the mine's answers.
func (m *minion) requestPatience() protocol.Patience {
	return protocol.Patience{Timeout: m.fleet.options.RequestTimeout.Duration(), Tries: m.fleet.options.RequestTries}
}

// tell sends an event or a scheduled job's return, which share the daemon's connection with other returns.
func (p *process) tell(ctx context.Context, cmd string, fields any) error {
	_, err := p.link.Send(ctx, cmd, fields, protocol.Patience{Timeout: eventTimeout, Tries: p.fleet.options.ReturnTries})
	return err
}
