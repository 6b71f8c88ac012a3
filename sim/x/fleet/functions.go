package fleet

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/implementation/x/rehearsal"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// Salt's return codes.
const (
	retcodeError        = 1
	retcodeStateFailure = 2
	retcodePillar       = 5
	retcodeNotAvailable = 254
)

// SimulatedFailure is the text of a failure that a profile asks for.
const SimulatedFailure = "saltsim: this failure is simulated, at the rate that the profile gives"

// outcome is how a function ended. err is set if that is because a request to the master failed.
type outcome struct {
	result  any
	retcode int
	err     error
	// unassigned is set for a highstate that no top file has anything for.
	unassigned bool
}

func outcomeOf(result any, err error) outcome {
	if err != nil {
		return outcome{result: err.Error(), retcode: retcodeError, err: err}
	}
	return outcome{result: result}
}

// cost is what one call of a function has drawn from its profile.
type cost struct {
	duration time.Duration
	size     int
	fails    bool
}

// arguments are a job's, with the keywords taken out.
type arguments struct {
	positional []any
	keywords   *value.Map
}

func argumentsOf(list []any) arguments {
	var args arguments
	for _, item := range list {
		if keywords, _ := item.(*value.Map); keywords.Has("__kwarg__") {
			args.keywords = keywords.Clone()
			args.keywords.Delete("__kwarg__")
		} else {
			args.positional = append(args.positional, item)
		}
	}
	return args
}

func (a arguments) at(position int, keyword string) any {
	if position < len(a.positional) {
		return a.positional[position]
	}
	return a.keywords.At(keyword)
}

// call simulates one function. For one that neither it nor the profile knows, it invents no success. job is nil
// unless one asked for it.
func (p *process) call(ctx context.Context, job *protocol.Job, function string, args []any) outcome {
	entry, listed := p.fleet.config.Profile.Function(function)
	var drawn cost
	if listed {
		drawn = cost{time.Duration(entry.Duration.At(p.draw())), int(entry.Size.At(p.draw())), p.draw() < entry.Fails}
	}
	if _, shown := shows[function]; shown && entry.Returns == nil || profile.IsStateRun(function) {
		if shown && !listed {
			drawn.duration = p.loadingTime()
		}
		return p.runStates(ctx, job, function, argumentsOf(args), drawn)
	}
	if err := sleep(ctx, drawn.duration); err != nil {
		return outcomeOf(nil, err)
	}
	if drawn.fails {
		return outcome{result: SimulatedFailure, retcode: retcodeError}
	}
	if entry.Returns != nil {
		return outcome{result: entry.Returns}
	}
	if done, known := p.simulate(ctx, function, args); known {
		return done
	}
	if !listed {
		p.noteLacking(function)
		return outcome{result: fmt.Sprintf("'%s' is not available.", function), retcode: retcodeNotAvailable}
	}
	return outcome{result: filler(drawn.size)}
}

func (m *minion) noteLacking(what string) {
	m.fleet.warnOnce("virtual minions cannot simulate what they were asked for; a profile can list it", "lacking", what)
	if observe := m.fleet.config.Observer.Lacked; observe != nil {
		observe(m.id, what)
	}
}

func (p *process) simulate(ctx context.Context, function string, list []any) (done outcome, known bool) {
	if name, is := strings.CutPrefix(function, "saltutil."); is {
		return p.saltutil(ctx, name, argumentsOf(list))
	}
	switch args := argumentsOf(list); function {
	case "test.ping", "test.true":
		done.result = true
	case "test.echo":
		done.result = args.at(0, "text")
	case "test.version":
		done.result = p.grains().At("saltversion")
	case "test.sleep":
		var seconds float64
		if err := value.Decode(args.at(0, "length"), &seconds); err != nil {
			return outcome{result: "test.sleep: " + err.Error(), retcode: retcodeError}, true
		}
		done.result = sleep(ctx, time.Duration(seconds*float64(time.Second))) == nil
	case "network.ip_addrs":
		done.result = []any{p.address()}
	case "pillar.items":
		done = outcomeOf(p.requestPillar(ctx, protocol.PillarRequest{Grains: p.grains()}))
	case "mine.update":
		done = outcomeOf(p.updateMine(ctx))
	case "mine.send":
		done = outcomeOf(true, p.sendToMine(ctx, args))
	case "mine.get":
		done = outcomeOf(p.readMine(ctx, args))
	case "event.send":
		done = outcomeOf(true, p.sendEvent(ctx, args))
	default:
		result, known, err := rehearsal.Lookup(ctx, function, list, func() rehearsal.Minion {
			return rehearsal.Minion{ID: p.id, Grains: p.grains(), Pillar: p.pillar()}
		})
		if err != nil {
			return outcome{result: "ERROR: " + err.Error(), retcode: retcodeError}, known
		}
		return outcome{result: result}, known
	}
	return done, true
}

// filler is text of a given length that says what it is.
func filler(size int) string {
	const line = "simulated by saltsim\n"
	return strings.Repeat(line, size/len(line)+1)[:size]
}
