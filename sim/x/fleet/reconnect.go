package fleet

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// stayConnected listens for jobs, and finds its way back to a master that went away as Salt's minion does.
//
// A ZeroMQ socket reconnects by itself, so the minion keeps its old session and the fleet signs in together at the next
// job. Over TCP, or once zmq_monitor or master_alive_interval has shown the loss, it signs in first and fires its start
// events again.
func (p *process) stayConnected() error {
	observer, options := &p.fleet.config.Observer, p.fleet.options
	onConnect, began := p.announce, time.Now()
	first := p.firstRedial()
	redial := first
	var noticed time.Time // when the minion finds out that it has lost the master, or zero for never
	for {
		err := p.link.Listen(p.ctx, protocol.Subscriber{
			Arrived: func() { p.waitWhileStalled(p.ctx) },
			Job:     p.receive,
			Connected: func() {
				if onConnect != nil {
					p.work.Go(onConnect)
				}
				if onConnect, redial, noticed = nil, first, (time.Time{}); observer.Connected != nil {
					observer.Connected(p.id)
				}
			},
			Lost: func(why error) {
				if noticed = p.noticesLoss(began); observer.Lost != nil {
					observer.Lost(p.id, why)
				}
			},
		})
		if p.fleet.windingDown.Load() {
			p.stop(err)
		}
		if p.ctx.Err() != nil || p.link.IsFinal(err) {
			return err
		} else if onConnect != nil {
			p.noteWaiting(err)
		}
		wait := options.TCPBackoff.Duration()
		if p.link.OverZeroMQ() {
			wait = redial + time.Duration(p.draw()*float64(first))
			if most := time.Duration(options.ReconMaxMillis) * time.Millisecond; most > first {
				redial = min(2*redial, most)
			}
		}
		rejoins := !noticed.IsZero() && time.Until(noticed) < wait
		if rejoins {
			wait = time.Until(noticed)
		}
		if err := sleep(p.ctx, wait); err != nil {
			return err
		}
		if rejoins {
			if err := aside(p.rejoin); err != nil {
				return err
			}
			noticed, onConnect = time.Time{}, func() { _ = p.fireStartEvents() } // Salt does not insist on them either.
		}
	}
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
