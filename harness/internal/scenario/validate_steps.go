package scenario

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Signals are those that a step can send.
var Signals = []string{"HUP", "INT", "QUIT", "ABRT", "KILL", "USR1", "USR2", "TERM", "CONT", "STOP"}

func (v validator) step(step *Step, earlier []string) {
	v.repeats(step)
	v.faults(step.Faults)
	v.oneOf(step.Line, "daemon", step.Exits, v.namesWith(DaemonRoles...))
	if (step.Shell != nil || step.Signal != nil) && step.Faults.StalledListeners == 0 {
		v.oneOf(step.Line, "daemon", step.Node, v.namesWith(DaemonRoles...))
	} else {
		v.oneOf(step.Line, "master", step.Node, v.namesWith(Master))
	}
	if step.Process != "" && step.Signal == nil {
		v.problems.add(step.Line, "process goes with signal")
	}
	if (step.API != nil || step.HTTP != nil) && len(v.NodesWith(API)) == 0 {
		v.problems.add(step.Line, "an api step needs an api node")
	}
	switch daemon := cmp.Or(step.Start, step.Stop, step.Restart, step.Kill); {
	case daemon != nil:
		v.oneOf(step.Line, "daemon", *daemon, v.namesWith(DaemonRoles...))
	case step.Salt != nil:
		v.oneOf(step.Salt.Line, "tgt_type", step.Salt.TargetType, slices.Collect(maps.Keys(TargetFlags)))
		if p := step.Salt; p.Static && (p.Async || p.Stream != nil && *p.Stream) {
			v.problems.add(p.Line, "salt: static goes with neither stream nor async")
		}
	case step.SaltCall != nil:
		v.oneOf(step.SaltCall.Line, "real minion", step.SaltCall.Node, v.namesWith(Minion))
	case step.API != nil:
		v.oneOf(step.API.Line, "client", step.API.Client, Clients)
		if strings.HasPrefix(step.API.Client, "local") && step.API.Target == "" {
			v.problems.add(step.API.Line, "api: the %s client needs a tgt", step.API.Client)
		}
	case step.HTTP != nil:
		methods := []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete, http.MethodOptions}
		v.oneOf(step.HTTP.Line, "method", step.HTTP.Method, methods)
		if path := step.HTTP.Path; path != "" && path[0] != '/' {
			v.problems.add(step.HTTP.Line, "path: %q must start with /", path)
		}
	case step.LookUp != nil:
		v.oneOf(step.Line, "earlier step", *step.LookUp, earlier)
	case step.Signal != nil:
		v.oneOf(step.Line, "signal", strings.TrimPrefix(*step.Signal, "SIG"), Signals)
	case step.Move != nil:
		v.oneOf(step.Line, "master", *step.Move, v.namesWith(Master))
		if !slices.ContainsFunc(v.NodesWith(Minion), func(n Node) bool { return n.ByName && slices.Contains(n.Masters, *step.Move) }) {
			v.problems.add(step.Line, "move needs a minion that knows %s by-name", *step.Move)
		}
	case step.Flood != nil:
		v.flood(step.Flood)
	case step.Load != nil:
		v.load(step)
	case step.Wait != nil:
		v.oneOf(step.Wait.Line, "earlier step", step.Wait.Since, earlier)
		v.within(step.Wait.Line, "count", *step.Wait.Count, 0, 10_000_000)
		v.within(step.Wait.Line, "ticks", step.Wait.Ticks, 1, 10_000)
	case step.Parallel != nil:
		floods := slices.DeleteFunc(step.Flatten(), func(inner *Step) bool { return inner.Flood == nil })
		if len(floods) > 1 {
			v.problems.add(floods[1].Line, "two floods cannot run in parallel; raise the senders of one instead")
		}
	}
}

func (v validator) repeats(step *Step) {
	v.within(step.Line, "concurrency", step.Concurrency, 1, 1000)
	if step.Repeat != nil {
		v.within(step.Line, "repeat", *step.Repeat, 1, 1_000_000)
	}
	switch {
	case step.Until != nil && (!step.IsCommand() || step.Concurrency > 1):
		v.problems.add(step.Line, "until goes with a command that runs one at a time")
	case step.Repeat != nil && !step.IsCommand() && step.Inner() == nil:
		v.problems.add(step.Line, "repeat goes with a command, with steps and with parallel")
	case step.Repeat == nil && (step.Every > 0 || step.Concurrency > 1):
		v.problems.add(step.Line, "every and concurrency go with repeat")
	case step.Concurrency > 1 && !step.IsCommand():
		v.problems.add(step.Line, "concurrency goes with a command")
	}
}

func (v validator) flood(flood *Flood) {
	v.within(flood.Line, "returns", flood.Returns, 1, 10_000_000)
	v.within(flood.Line, "failing", flood.Failing, 0, flood.Returns)
	v.within(flood.Line, "size", flood.Size, 0, 50<<20)
	v.within(flood.Line, "senders", flood.Senders, 1, 10_000)
	fleets := v.NodesWith(Fleet)
	if !slices.ContainsFunc(fleets, func(n Node) bool { return n.Virtual == nil || *n.Virtual > 0 }) {
		v.problems.add(flood.Line, "a flood needs at least one virtual minion")
	} else if slices.ContainsFunc(fleets, func(n Node) bool { return !slices.Equal(n.Masters, []string{v.DefaultMaster()}) }) {
		v.problems.add(flood.Line, "a flood needs every fleet to be on the default master")
	}
}

func (v validator) faults(f Faults) {
	v.within(f.Line, "stalled-listeners", f.StalledListeners, 0, 1000)
	v.eachOf(f.Line, "daemon", slices.Concat(f.Pause, f.Kill), DaemonRoles...)
	for _, fault := range f.OnLinks() {
		v.eachOf(fault.Line, "minion, fleet or syndic", fault.Nodes, Minion, Fleet, Syndic)
		v.oneOf(fault.Line, "master", fault.Master, v.namesWith(Master))
	}
	if b := f.Bandwidth; b != nil && b.Rate < 1000 {
		v.problems.add(b.Line, "rate: the least is 1KB a second")
	}
	if l := f.Limits; l != nil {
		v.oneOf(l.Line, "daemon", l.Node, v.namesWith(DaemonRoles...))
		if v.limits(l.Limits); l.OpenFiles == 0 && l.Memory == 0 {
			v.problems.add(l.Line, "limits: expected open-files or memory")
		}
	}
	if o := f.Offline; o != nil {
		if v.eachOf(o.Line, "fleet", o.Nodes, Fleet); !(o.Share > 0 && o.Share <= 1) {
			v.problems.add(o.Line, "share: %v is not above 0 and at most 1", o.Share)
		}
	}
	if r := f.StalledReaders; r != nil {
		v.eachOf(r.Line, "fleet", r.Nodes, Fleet)
		v.within(r.Line, "count", r.Count, 0, MaxMinions)
	}
	if (f.Offline != nil || f.StalledReaders != nil) && len(v.NodesWith(Fleet)) == 0 {
		v.problems.add(f.Line, "offline and stalled-readers need a fleet")
	}
}
