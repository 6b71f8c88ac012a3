package service

import (
	"context"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the service.* states.
func States() []*state.Func {
	return []*state.Func{
		managing("service.running", "Keep a service running.", func(s *service, ctx context.Context) state.Result { return s.keep(ctx, true) }),
		managing("service.dead", "Keep a service stopped.", func(s *service, ctx context.Context) state.Result { return s.keep(ctx, false) }),
		managing("service.enabled", "Have a service start at boot.", (*service).enabled),
		managing("service.disabled", "Keep a service from starting at boot.", (*service).disabled),
		managing("service.masked", "Keep a service masked.", func(s *service, ctx context.Context) state.Result { return s.mask(ctx, true) }),
		managing("service.unmasked", "Keep a service unmasked.", func(s *service, ctx context.Context) state.Result { return s.mask(ctx, false) }),
		managing("service.mod_watch", "Restart or reload a service because a watched state changed.", (*service).react),
	}
}

type arguments struct {
	state.Named
	Enable    *bool         `arg:"enable"`
	InitDelay time.Duration `arg:"init_delay"`
	Runtime   bool          `arg:"runtime"`
	Reload    bool          `arg:"reload"`
	Force     bool          `arg:"force"`
	WatchedAs string        `arg:"sfun,keyword"`
	state.Extra
}

// service is one call of a service state. After the first error, it does nothing more.
type service struct {
	arguments
	call *state.Call
	err  error
}

func managing(name, doc string, fn func(*service, context.Context) state.Result) *state.Func {
	return state.New(name, doc, func(ctx context.Context, call *state.Call, a arguments) (state.Result, error) {
		if a.Keywords.Has("enabled") {
			return state.Failed(`Service %s uses non-existent option "enabled".  Perhaps "enable" option was intended?`, a.Name), nil
		}
		s := &service{arguments: a, call: call}
		result := fn(s, ctx)
		return result, s.err
	})
}

// do calls a service function, handing on those of the state's arguments that it takes.
func (s *service) do(ctx context.Context, verb string) bool {
	if s.err != nil {
		return false
	}
	fn, err := s.call.Functions().Lookup("service." + verb)
	s.err = err
	if err != nil {
		return false
	}
	args := function.Positional(s.Name)
	for _, name := range []string{"sig", "runtime", "no_block", "unmask", "unmask_runtime"} {
		if given, ok := s.call.Chunk.Low.Get(name); ok && fn.Signature().Has(name) {
			args = args.With(name, given)
		}
	}
	answer, err := fn.Call(ctx, s.call.Env, args)
	s.err = err
	return pyval.Truthy(answer)
}

// offline reports whether there is no service manager to ask, as while an image is built.
func (s *service) offline(ctx context.Context) bool {
	answer, _ := s.call.Call(ctx, "service.offline", function.Args{}) // a site's own module may need no systemd
	return answer == true
}

func (s *service) settle(ctx context.Context) {
	_ = delay.Sleep(ctx, s.InitDelay) // a cancelled run stops after this state
}

// absent answers for a service that does not exist, which an earlier state of a test run might have created.
func (s *service) absent(wouldBe string, acceptable bool) state.Result {
	if s.call.Test && wouldBe != "" {
		return state.Pending("Service %s not present; if created in this state run, it would have been %s", s.Name, wouldBe)
	}
	return state.Result{Outcome: state.OutcomeOf(acceptable), Comment: "The named service " + s.Name + " is not available"}
}

const offlineComment = "Running in OFFLINE mode. Nothing to do"

// keep starts or stops the service, and then sees to enable.
func (s *service) keep(ctx context.Context, running bool) state.Result {
	words := struct{ verb, wouldBe, already, forecast, done, failed string }{
		"start", "started", "running", "start", "Started service %s", "start",
	}
	if !running {
		words.verb, words.wouldBe, words.already, words.forecast = "stop", "stopped", "dead", "be killed"
		words.done, words.failed = "Service %s was killed", "die"
	}
	switch {
	case s.offline(ctx):
		return state.Done(offlineComment)
	case !s.do(ctx, "available"):
		return s.absent(words.wouldBe, !running)
	case s.do(ctx, "status") == running:
		if s.Enable != nil && s.do(ctx, "enabled") != *s.Enable {
			return s.atBoot(ctx, *s.Enable, "in the desired state", state.Result{})
		}
		return state.Done("The service %s is already %s", s.Name, words.already)
	case s.call.Test:
		return state.Pending("Service %s is set to %s", s.Name, words.forecast)
	}
	s.do(ctx, words.verb)
	s.settle(ctx)
	now := s.do(ctx, "status")
	result := state.Failed("Service %s failed to %s", s.Name, words.failed)
	if now == running && s.err == nil {
		result = state.Done(words.done, s.Name).With(s.Name, now)
	}
	if s.Enable != nil {
		result = s.atBoot(ctx, *s.Enable, map[bool]string{true: "running", false: "dead"}[now], result)
	}
	if running && s.InitDelay > 0 {
		result.Comment += fmt.Sprintf("\nDelayed return for %v seconds", s.InitDelay.Seconds())
	}
	return result
}

// atBoot enables or disables the service, and rewords result to say so and what condition it is in.
func (s *service) atBoot(ctx context.Context, enable bool, condition string, result state.Result) state.Result {
	verb := map[bool]string{true: "enable", false: "disable"}[enable]
	switch {
	case s.do(ctx, "enabled") == enable:
		result.Comment = fmt.Sprintf("Service %s is already %sd, and is %s", s.Name, verb, condition)
	case s.call.Test:
		return state.Pending("Service %s set to be %sd", s.Name, verb)
	case !s.do(ctx, verb):
		result.Outcome, result.Comment = state.Failure, fmt.Sprintf("Failed to %s service %s", verb, s.Name)
	default:
		result.Comment = fmt.Sprintf("Service %s has been %sd, and is %s", s.Name, verb, condition)
		if s.do(ctx, "enabled") == enable { // a static unit stays as it is
			result = result.With(s.Name, true)
		}
	}
	return result
}

func (s *service) enabled(ctx context.Context) state.Result {
	if !s.do(ctx, "available") {
		return s.absent("enabled", false)
	}
	return s.atBoot(ctx, true, "in the desired state", state.Result{})
}

func (s *service) disabled(ctx context.Context) state.Result {
	if !s.do(ctx, "available") {
		return s.absent("", true)
	}
	return s.atBoot(ctx, false, "in the desired state", state.Result{})
}

func (s *service) mask(ctx context.Context, masked bool) state.Result {
	prefix := map[bool]string{true: "runtime "}[s.Runtime]
	verb, already := "mask", "is already"
	if !masked {
		verb, already = "unmask", "was already"
	}
	change := value.NewMap("old", !masked, "new", masked)
	switch {
	case s.do(ctx, "masked") == masked:
		return state.Done("Service %s %s %s%sed", s.Name, already, prefix, verb)
	case s.call.Test:
		return state.Pending("Service %s would be %s%sed", s.Name, prefix, verb).With(prefix+"masked", change)
	case !s.do(ctx, verb):
		return state.Failed("Failed to %s service %s", verb, s.Name)
	}
	return state.Done("Service %s was %s%sed", s.Name, prefix, verb).With(prefix+"masked", change)
}

func (s *service) react(ctx context.Context) state.Result {
	if s.WatchedAs != "running" && s.WatchedAs != "dead" {
		return state.Failed("Unable to trigger watch for service.%s", s.WatchedAs)
	}
	if s.offline(ctx) {
		return state.Done(offlineComment)
	}
	verb, participle := "restart", "restarted"
	switch running := s.do(ctx, "status"); {
	case s.WatchedAs == "dead" && !running:
		return state.Done("Service is already stopped")
	case s.WatchedAs == "dead":
		verb, participle = "stop", "stopped"
	case !running:
		verb, participle = "start", "started"
	case s.Reload && s.Force:
		verb, participle = "force_reload", "forcefully reloaded"
	case s.Reload:
		verb, participle = "reload", "reloaded"
	}
	if s.call.Test {
		return state.Pending("Service is set to be %s", participle)
	}
	if !s.do(ctx, verb) {
		return state.Failed("Failed to %s the service", verb)
	}
	s.settle(ctx)
	return state.Done("Service %s", participle).With(s.Name, true)
}
