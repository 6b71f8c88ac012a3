package runners

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/release"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master/wheel"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

func manageRunners() []*runner {
	present := function.New("manage.present", "List the minions that are connected, without asking them.", presentMinions)
	absent := function.New("manage.not_present", "List the accepted minions that are not connected.", absentMinions)
	runners := []*runner{
		present, absent, present.Alias("manage.list_state"), absent.Alias("manage.list_not_state"),
		function.New("manage.status", "Ping minions, and list those that are up and those that are down.",
			func(ctx context.Context, e *env, a statusArgs) (fleetStatus, error) { return e.status(ctx, a.pingArgs) }),
		function.New("manage.up", "List the minions that answer a ping.",
			func(ctx context.Context, e *env, a pingArgs) ([]string, error) {
				status, err := e.status(ctx, a)
				return status.Up, err
			}),
		function.New("manage.down", "List the minions that do not answer a ping, and delete their keys if asked to.", downMinions),
		function.New("manage.versions", "Compare each minion's version with the master's.", versions),
	}
	for _, word := range []string{"joined", "allowed", "alived", "reaped"} {
		runners = append(runners, present.Alias("manage."+word), absent.Alias("manage.not_"+word))
	}
	return runners
}

// ask runs a job. For a runner, a target that names nobody is no error.
func (e *env) ask(ctx context.Context, job localclient.Job) ([]localclient.Return, error) {
	answers, err := e.client.Run(ctx, job)
	if errors.Is(err, localclient.ErrNoMinions) {
		return nil, nil
	}
	slices.SortFunc(answers, func(a, b localclient.Return) int { return cmp.Compare(a.Minion, b.Minion) })
	return answers, err
}

type pingArgs struct {
	Target        any           `arg:"tgt" default:"\"*\""`
	TargetType    string        `arg:"tgt_type" default:"glob"`
	Timeout       time.Duration `arg:"timeout"`
	GatherTimeout time.Duration `arg:"gather_job_timeout"`
}

type statusArgs struct {
	Output bool `arg:"output" default:"true"`
	pingArgs
}

type fleetStatus struct {
	Up   []string `salt:"up"`
	Down []string `salt:"down"`
}

func (e *env) status(ctx context.Context, a pingArgs) (status fleetStatus, err error) {
	answers, err := e.ask(ctx, localclient.Job{
		Target: a.Target, TargetType: a.TargetType, Function: "test.ping", Timeout: a.Timeout, GatherTimeout: a.GatherTimeout,
	})
	for _, answer := range answers {
		if answer.Silent {
			status.Down = append(status.Down, answer.Minion)
		} else {
			status.Up = append(status.Up, answer.Minion)
		}
	}
	return status, err
}

type downArgs struct {
	RemoveKeys bool `arg:"removekeys"`
	pingArgs
}

func downMinions(ctx context.Context, e *env, a downArgs) ([]string, error) {
	status, err := e.status(ctx, a.pingArgs)
	if err == nil && a.RemoveKeys {
		listing := wheel.Listing{keystore.Accepted: status.Down}
		_, err = wheel.New(e.config, e.options.Fire).Call(ctx, "key.delete_dict", function.Positional(listing.Value()))
	}
	return status.Down, err
}

func versions(ctx context.Context, e *env, _ function.NoArgs) (*value.Map, error) {
	answers, err := e.ask(ctx, localclient.Job{Target: "*", Function: "test.version"})
	digits := regexp.MustCompile(`\d+`)
	numbers := func(version string) (parts []int) {
		for _, text := range digits.FindAllString(version, -1) {
			part, _ := strconv.Atoi(text)
			parts = append(parts, part)
		}
		return parts
	}
	groups := value.NewMap()
	for _, answer := range answers {
		label, shown := "Minion offline", any(false)
		if version, isText := answer.Value.(string); isText && answer.Retcode == 0 {
			order := slices.Compare(numbers(version), numbers(release.SaltVersion))
			label, shown = []string{"Minion requires update", "Up to date", "Minion newer than master"}[order+1], version
		}
		if !groups.Has(label) {
			groups.Set(label, value.NewMap())
		}
		groups.At(label).(*value.Map).Set(answer.Minion, shown)
	}
	groups.Set("Master", release.SaltVersion)
	return groups, err
}
