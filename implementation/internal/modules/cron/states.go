package cron

import (
	"cmp"
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("cron.present", "Keep a job in a user's crontab.", jobPresent),
		state.New("cron.absent", "Remove a job from a user's crontab.", jobAbsent),
		state.New("cron.env_present", "Keep a variable in a user's crontab.", func(ctx context.Context, call *state.Call, a struct {
			ownerArgs
			Value string `arg:"value"`
		}) (state.Result, error) {
			return ensure(ctx, call, "Cron env "+a.Name, a.Name, "cron.set_env", variableArgs{removeVariableArgs{userArg{a.User}, a.Name}, a.Value})
		}),
		state.New("cron.env_absent", "Remove a variable from a user's crontab.", func(ctx context.Context, call *state.Call, a ownerArgs) (state.Result, error) {
			return ensure(ctx, call, "Cron env "+a.Name, a.Name, "cron.rm_env", removeVariableArgs{userArg{a.User}, a.Name})
		}),
		state.New("cron.file", "Keep a user's whole crontab as a source has it.", fromFile),
	}
}

type ownerArgs struct {
	state.Named
	User string `arg:"user" default:"root"`
}

type jobStateArgs struct {
	ownerArgs
	Identifier any    `arg:"identifier" default:"false"`
	Special    string `arg:"special"`
}

// names returns the command, and the identifier, which is the command unless it is given.
func (a jobStateArgs) names() (command, identifier string) {
	command = strings.TrimSpace(a.Name)
	switch a.Identifier {
	case false:
		return command, command
	case nil:
		return command, ""
	}
	return command, pyval.Str(a.Identifier)
}

func jobPresent(ctx context.Context, call *state.Call, a struct {
	jobStateArgs
	Minute   string  `arg:"minute" default:"*"`
	Hour     string  `arg:"hour" default:"*"`
	Day      string  `arg:"daymonth" default:"*"`
	Month    string  `arg:"month" default:"*"`
	Weekday  string  `arg:"dayweek" default:"*"`
	Comment  *string `arg:"comment"`
	Disabled bool    `arg:"commented"`
}) (state.Result, error) {
	command, identifier := a.names()
	entry := entryArgs{command, a.Disabled, a.Comment, identifier}
	if a.Special != "" {
		return ensure(ctx, call, "Cron "+command, command, "cron.set_special", specialArgs{userArg{a.User}, a.Special, entry})
	}
	return ensure(ctx, call, "Cron "+command, command, "cron.set_job", jobArgs{userArg{a.User}, a.Minute, a.Hour, a.Day, a.Month, a.Weekday, entry})
}

func jobAbsent(ctx context.Context, call *state.Call, a struct {
	jobStateArgs
	state.Extra // those of cron.present, so that only the function's name has to change
}) (state.Result, error) {
	command, identifier := a.names()
	if a.Special != "" {
		return ensure(ctx, call, "Cron "+command, command, "cron.rm_special", removeSpecialArgs{userArg{a.User}, command, a.Special, identifier})
	}
	return ensure(ctx, call, "Cron "+command, command, "cron.rm_job", removeArgs{userArg: userArg{a.User}, Command: command, Identifier: identifier})
}

// ensure makes an edit through its function, or in a test run on a copy.
func ensure[A edit](ctx context.Context, call *state.Call, subject, name, editor string, a A) (state.Result, error) {
	user := a.owner().User
	if call.Test {
		text, err := statecall.Ask[string](ctx, call, "cron.raw_cron", function.Positional(user))
		outcome, invalid := a.apply(parse(text))
		if outcome == present || outcome == absent {
			return state.Done("%s %s", subject, map[string]string{present: "already present", absent: "is absent"}[outcome]), cmp.Or(err, invalid)
		}
		return state.Pending("%s is set to be %s", subject, strings.Replace(outcome, added, "added", 1)), cmp.Or(err, invalid)
	}
	outcome, err := statecall.Ask[string](ctx, call, editor, function.KeywordsOf(a))
	switch outcome {
	case present, absent:
		return state.Done("%s already %s", subject, outcome), nil
	case added:
		return state.Done("%s added to %s's crontab", subject, user).With(user, name), nil
	case updated:
		return state.Done("%s updated", subject).With(user, name), nil
	case removed:
		return state.Done("%s removed from %s's crontab", subject, user).With(user, name), nil
	}
	return state.Failed("%s for user %s failed to commit with error \n%s", subject, user, outcome), err
}

func fromFile(ctx context.Context, call *state.Call, a struct {
	ownerArgs
	statecall.SourceArgs
	Replace bool   `arg:"replace" default:"true"`
	Backup  string `arg:"backup" default:""` // Salt backs up only a temporary file
}) (state.Result, error) {
	current, err := statecall.Ask[string](ctx, call, "cron.raw_cron", function.Positional(a.User))
	if err != nil || !a.Replace && current != "" {
		return state.Done("User %s already has a crontab. No changes made", a.User), err
	}
	wanted, err := a.Text(ctx, call, a.Name)
	if wanted = textedit.Terminate(wanted, "\n"); err != nil || wanted == current {
		return state.Done("Crontab for user %s is in the correct state", a.User), err
	}
	diff := textedit.Describe(cmp.Or(current, "\n"), wanted)
	if call.Test {
		return state.Pending("The following values are set to be changed:\ndiff: %s\n", diff), nil
	}
	if _, err := (userArg{a.User}).crontab(ctx, "-", []byte(wanted)); err != nil {
		return state.Failed("Unable to update user %s crontab. Error: %v", a.User, err), nil
	}
	return state.Done("Crontab for user %s was updated", a.User).With("diff", diff), nil
}
