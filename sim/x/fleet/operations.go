package fleet

import (
	"context"
	"errors"
	"fmt"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/rehearsal"
)

// standardMineFunction is what Mine and MineGet use when neither the profile nor the pillar names one.
const standardMineFunction = "network.ip_addrs"

// ErrorResult is the error of an operation whose requests were all answered, and whose result is that it failed.
type ErrorResult struct {
	Retcode int
	Result  any
}

func (e ErrorResult) Error() string { return fmt.Sprintf("it ended with retcode %d", e.Retcode) }

// operate runs what a minion does unasked, and ends it if the minion leaves.
func (f *Fleet) operate(ctx context.Context, i int, operation func(context.Context, *process) error) error {
	p, err := f.minions[i].online()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(p.ctx, stop)()
	if err = operation(ctx, p); err != nil && p.ctx.Err() != nil {
		return ErrOffline
	}
	return err
}

// Event has a minion fire an event with size bytes of data.
func (f *Fleet) Event(ctx context.Context, i int, tag string, size int) error {
	return f.operate(ctx, i, func(ctx context.Context, p *process) error {
		return p.fireEvent(ctx, tag, value.NewMap("text", filler(size)))
	})
}

// Mine has a minion update its mine data.
func (f *Fleet) Mine(ctx context.Context, i int) error {
	return f.operate(ctx, i, func(ctx context.Context, p *process) error {
		sent, err := p.updateMine(ctx)
		if err == nil && sent == nil {
			err = p.sendToMine(ctx, arguments{positional: []any{standardMineFunction}})
		}
		return err
	})
}

// MineGet has a minion read the mine data of the whole fleet.
func (f *Fleet) MineGet(ctx context.Context, i int) error {
	return f.operate(ctx, i, func(ctx context.Context, p *process) error {
		function := standardMineFunction
		if names := f.config.Profile.Mine; len(names) > 0 {
			function = names[0]
		}
		_, err := p.readMine(ctx, arguments{positional: []any{f.config.Prefix + "*", function}})
		return err
	})
}

// Pillar has a minion refresh its pillar. One that does not render is an ErrorResult.
func (f *Fleet) Pillar(ctx context.Context, i int) error {
	return f.operate(ctx, i, func(ctx context.Context, p *process) error {
		if err := p.refreshPillar(ctx, false); err != nil {
			return err
		}
		if problems := p.pillar().At("_errors"); problems != nil {
			return ErrorResult{Retcode: retcodePillar, Result: problems}
		}
		return nil
	})
}

// HighstateSchedule is the name of the schedule's entry in the returns of Highstate, whose job ids are the master's.
const HighstateSchedule = "saltsim-highstate"

// Highstate has a minion run a highstate and return it, as its schedule would. A run that fails is returned like any
// other, and is then an ErrorResult.
func (f *Fleet) Highstate(ctx context.Context, i int) error {
	job := rehearsal.ScheduledJob{Name: HighstateSchedule, Function: "state.highstate"}
	return f.operate(ctx, i, func(ctx context.Context, p *process) error {
		done := p.call(ctx, nil, job.Function, nil)
		if done.err != nil {
			return done.err
		}
		if err := p.returnScheduled(ctx, job, nil, done); err != nil || done.retcode == 0 {
			return err
		}
		// A deployment's top file need not know the guests, which is nothing to hold against its master.
		if done.unassigned && f.config.OwnJobsOnly {
			f.warnOnce("virtual minions cannot simulate a whole highstate, since no top file assigns them states", "prefix", f.config.Prefix)
			return nil
		}
		return ErrorResult{Retcode: done.retcode, Result: done.result}
	})
}

func (p *process) fireEvent(ctx context.Context, tag string, data any) error {
	return p.tell(ctx, "_minion_event", value.NewMap("pretag", nil, "tag", tag, "data", data))
}

func (p *process) sendEvent(ctx context.Context, args arguments) error {
	tag, ok := args.at(0, "tag").(string)
	if !ok {
		return errors.New("event.send needs a tag")
	}
	given, _ := args.at(1, "data").(*value.Map)
	data := given.Clone()
	for name, item := range args.keywords.All() {
		switch fmt.Sprint(name) {
		case "with_grains":
			if item != false {
				data.Set("grains", p.grains())
			}
		case "tag", "data", "preload", "with_env", "with_pillar", "with_env_opts":
		default:
			data.Set(name, item)
		}
	}
	return p.fireEvent(ctx, tag, data)
}
