package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/implementation/x/rehearsal"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// scheduledJID has the master make up a job id, store the job and resolve its target against every accepted key.
const scheduledJID = "req"

// chores are what a minion does unasked. They are timers, since most minions of a large fleet have nothing to do.
type chores struct {
	timers []*time.Timer
	// scheduler is nil until the minion has a schedule, and stopBeacons until it has beacons.
	scheduler   *rehearsal.Scheduler
	stopBeacons func()
	beacons     string
}

func (p *process) startChores() {
	options := p.fleet.options
	p.mu.Lock()
	p.chores = &chores{}
	p.mu.Unlock()
	p.planChores()
	if function, args := startupStates(options); function != "" {
		job := &protocol.Job{}
		job.JID, job.Fun, job.Arg = scheduledJID, function, args
		p.start(job)
	}
	p.every(options.PingMinutes, func() { _ = p.fireEvent(p.ctx, "minion_ping", "ping") }) // Observer.Request has the error.
	if options.MineEnabled && !p.fleet.config.NoMine {
		p.every(options.MineMinutes, p.updateMineUnasked)
		p.updateMineUnasked()
	}
}

func startupStates(options *profile.Options) (function string, args []any) {
	switch options.StartupStates {
	case "":
		return "", nil
	case "sls":
		return "state.sls", []any{value.From(options.SLSList)}
	case "top":
		return "state.top", []any{options.TopFile}
	}
	return "state.highstate", nil
}

func (p *process) updateMineUnasked() {
	sent, err := p.updateMine(p.ctx)
	if err == nil && p.fleet.options.MineReturnJob {
		err = p.returnScheduled(p.ctx, rehearsal.ScheduledJob{Name: "__mine_interval", Function: "mine.update"}, nil, outcome{result: sent})
	}
	if err != nil && p.ctx.Err() == nil {
		p.fleet.config.Logger.Warn("the mine was not updated", "id", p.id, "error", err)
	}
}

// every does nothing for an interval of zero.
func (p *process) every(minutes float64, chore func()) {
	interval := time.Duration(minutes * float64(time.Minute))
	p.mu.Lock()
	defer p.mu.Unlock()
	if interval <= 0 || p.ctx.Err() != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(interval, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.ctx.Err() == nil {
			timer.Reset(interval)
			p.work.Go(chore)
		}
	})
	p.chores.timers = append(p.chores.timers, timer)
}

// stopChores follows the end of the daemon's context, after which no chore starts.
func (p *process) stopChores() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.chores != nil {
		for _, timer := range p.chores.timers {
			timer.Stop()
		}
	}
}

// planChores follows the schedule and the beacons that the options and the pillar now have.
func (p *process) planChores() {
	pillar := p.pillar()
	schedule, beacons := section(p.fleet.options.Schedule, pillar, "schedule"), section(p.fleet.options.Beacons, pillar, "beacons")
	var whens *value.Map
	if schedule.Len() > 0 {
		whens = rehearsal.Whens(rehearsal.Minion{Grains: p.grains(), Pillar: pillar})
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.chores
	if c == nil || p.ctx.Err() != nil {
		return
	}
	if c.scheduler == nil && schedule.Len() > 0 {
		c.scheduler = rehearsal.NewScheduler(p.runScheduled)
		c.scheduler.WaitsFirst = p.fleet.release.waitsOutFirstInterval()
		p.work.Go(func() { c.scheduler.Serve(p.ctx) })
	}
	if c.scheduler != nil {
		if err := c.scheduler.Set(schedule, whens); err != nil {
			p.fleet.warnOnce("the option schedule has an entry that cannot be run", "error", err.Error())
		}
	}
	if text := beacons.String(); text != c.beacons && (beacons.Len() > 0 || c.stopBeacons != nil) {
		if c.stopBeacons != nil {
			c.stopBeacons()
		}
		ctx, stop := context.WithCancel(p.ctx)
		c.beacons, c.stopBeacons = text, stop
		p.work.Go(func() { p.runBeacons(ctx, beacons) })
	}
}

// section joins an option with the pillar's entry of the same name. The option wins, as in Salt.
func section(option, pillar *value.Map, name string) *value.Map {
	joined := value.NewMap()
	fromPillar, _ := pillar.At(name).(*value.Map)
	for _, layer := range []*value.Map{fromPillar, option} {
		for key, entry := range layer.All() {
			joined.Set(key, entry)
		}
	}
	return joined
}

func (p *process) runScheduled(ctx context.Context, job rehearsal.ScheduledJob) {
	args := slices.Clone(job.Args.Positional)
	if job.Args.Keywords.Len() > 0 {
		keywords := job.Args.Keywords.Clone()
		keywords.Set("__kwarg__", true)
		args = append(args, keywords)
	}
	if sleep(ctx, p.spawnTime()) != nil {
		return
	}
	done := p.call(ctx, nil, job.Function, args)
	if !job.ReturnJob || ctx.Err() != nil {
		return
	}
	if err := p.returnScheduled(ctx, job, args, done); err != nil && !errors.Is(err, context.Canceled) {
		p.fleet.config.Logger.Warn("a return was not delivered", "id", p.id, "schedule", job.Name, "error", err)
	}
}

func (p *process) returnScheduled(ctx context.Context, job rehearsal.ScheduledJob, args []any, done outcome) error {
	ran := &protocol.Job{}
	ran.JID, ran.Fun, ran.Arg = scheduledJID, job.Function, args
	if len(job.Returners) > 0 {
		ran.JID = p.fleet.newJobID(0)
	} else if job.NoCache {
		ran.JID = "nocache"
	}
	load := value.From(returnOf(ran, done)).(*value.Map)
	load.Set("schedule", job.Name)
	if job.Metadata != nil {
		load.Set("metadata", job.Metadata)
	}
	return p.tell(ctx, "_return", load)
}

// steadyBeacons fire at every interval, unless they are told to wait for a change.
var steadyBeacons = []string{"status", "service", "ps"}

// beacon is one that fires at some of its intervals.
type beacon struct {
	name, module string
	// loops is its interval, in turns of the minion's loop.
	loops            int
	share            float64
	restsDuringState bool
}

func (p *process) beaconsOf(configured *value.Map) (beacons []beacon) {
	for key, definition := range configured.All() {
		settings := value.NewMap()
		items, isList := definition.([]any)
		if !isList {
			items = []any{definition}
		}
		for _, item := range items {
			mapping, _ := item.(*value.Map)
			for name, setting := range mapping.All() {
				settings.Set(name, setting)
			}
		}
		if key == "enabled" || settings.At("enabled") == false || configured.At("enabled") == false {
			continue
		}
		module, _ := settings.At("beacon_module").(string)
		b := beacon{name: fmt.Sprint(key), module: cmp.Or(module, fmt.Sprint(key)), restsDuringState: settings.At("disable_during_state_run") == true}
		var interval profile.Seconds
		_ = value.Decode(settings.At("interval"), &interval) // Without one, it runs at every turn.
		b.loops = max(1, int(interval/p.fleet.options.LoopInterval))
		var listed bool
		if b.share, listed = p.fleet.config.Profile.Beacons[b.module]; !listed {
			if !slices.Contains(steadyBeacons, b.module) || waitsForChange(settings) {
				p.noteLacking("beacon " + b.module)
				continue
			}
			b.share = 1
		}
		beacons = append(beacons, b)
	}
	return beacons
}

func waitsForChange(settings *value.Map) bool {
	for key, setting := range settings.All() {
		if nested, _ := setting.(*value.Map); key == "onchangeonly" && setting == true || nested != nil && waitsForChange(nested) {
			return true
		}
	}
	return false
}

// runBeacons sends the events of one turn of the loop in one request, and does not wait for the answer.
func (p *process) runBeacons(ctx context.Context, configured *value.Map) {
	beacons := p.beaconsOf(configured)
	for loop := 1; len(beacons) > 0 && sleep(ctx, p.fleet.options.LoopInterval.Duration()) == nil; loop++ {
		var events []any
		for _, b := range beacons {
			if loop%b.loops == 0 && p.draw() < b.share && (!b.restsDuringState || !p.runsState()) {
				events = append(events, value.NewMap("tag", "salt/beacon/"+p.id+"/"+b.name+"/", "beacon_name", b.module,
					"data", value.NewMap("id", p.id, "saltsim", filler(beaconBytes))))
			}
		}
		if events != nil {
			p.work.Go(func() { _ = p.tell(ctx, "_minion_event", value.NewMap("pretag", nil, "events", events)) }) // Observer.Request has the error.
		}
	}
}

const beaconBytes = 200
