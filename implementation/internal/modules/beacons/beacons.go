// Package beacons manages a minion's beacons.
//
// Under salt-call its functions act on the running daemon. With none running they act on the saved file.
package beacons

import (
	"context"
	"errors"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/minion/beacons"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/section"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the beacons.* functions.
func Functions() []*execution.Func {
	return execution.PreferDaemon(
		function.New("beacons.list", "Show the configured beacons.", beaconsList),
		function.New("beacons.list_available", "List the beacon modules.", beaconsAvailable),
		function.New("beacons.add", "Add a beacon, until the minion stops unless beacons.save follows.", beaconsAdd),
		function.New("beacons.modify", "Replace a beacon's configuration.", beaconsModify),
		function.New("beacons.delete", "Remove a beacon.", beaconsDelete),
		function.New("beacons.reset", "Remove every beacon that does not come from pillar.", beaconsReset),
		function.New("beacons.enable_beacon", "Enable a beacon.", switchBeacon(true)),
		function.New("beacons.disable_beacon", "Disable a beacon.", switchBeacon(false)),
		function.New("beacons.enable", "Enable beacons as a whole.", switchBeacons(true)),
		function.New("beacons.disable", "Disable beacons as a whole.", switchBeacons(false)),
		function.New("beacons.save", "Save the beacons that do not come from pillar.", beaconsSave),
	)
}

type yamlArg struct {
	ReturnYAML bool `arg:"return_yaml" default:"true"`
}

func beaconsList(_ context.Context, env *execution.Env, a struct {
	yamlArg
	IncludePillar bool `arg:"include_pillar" default:"true"`
	IncludeOpts   bool `arg:"include_opts" default:"true"`
	section.ChangeArgs
}) (any, error) {
	current, _ := env.Beacons()
	entries := current.Entries(a.IncludeOpts, a.IncludePillar)
	if a.ReturnYAML {
		return section.Dump("beacons", entries), nil
	}
	return entries, nil
}

func beaconsAvailable(_ context.Context, env *execution.Env, a struct {
	yamlArg
	section.ChangeArgs
}) (any, error) {
	_, manager := env.Beacons()
	if a.ReturnYAML {
		return yamldoc.Dump(value.NewMap("beacons", manager.Available()), yamldoc.DumpOptions{}), nil
	}
	return manager.Available(), nil
}

func editBeacons(env *execution.Env, done section.Outcome, change func(*value.Map)) (section.Outcome, error) {
	if !env.Job.InDaemon {
		slog.Warn("No minion daemon is running, so this change to the beacons lasts only if it is saved in the same run")
	}
	current, _ := env.Beacons()
	return done, current.Edit(func(configured *value.Map) error {
		change(configured)
		return nil
	})
}

// currentBeacon returns a beacon that may be changed, or else the outcome that says why it may not.
func currentBeacon(env *execution.Env, name string) (written any, refusal *section.Outcome) {
	current, _ := env.Beacons()
	if section.InPillarOnly(current, name) {
		return nil, new(section.Failed("Cannot change beacon item %s, it is configured in pillar.", name))
	}
	written, ok := current.Entries(true, false).Get(name)
	if !ok {
		return nil, new(section.Failed("Beacon %s is not currently configured.", name))
	}
	return written, nil
}

type beaconArgs struct {
	section.NameArg
	Data any `arg:"beacon_data,required"`
	section.ChangeArgs
}

// store checks a configuration and, unless this is a test, adopts it. action is "adding" or "modifying".
func (a beaconArgs) store(ctx context.Context, env *execution.Env, action string, planned, done section.Outcome) (section.Outcome, error) {
	_, manager := env.Beacons()
	switch err := manager.Validate(ctx, a.Name, a.Data); {
	case errors.Is(err, beacons.ErrNoModule):
		return section.Failed("%v.", err), nil
	case err != nil:
		return section.Failed("Beacon %s configuration invalid, not %s.\n%v", a.Name, action, err), nil
	case a.Test:
		return planned, nil
	}
	return editBeacons(env, done, func(configured *value.Map) { configured.Set(a.Name, value.Clone(a.Data)) })
}

func beaconsAdd(ctx context.Context, env *execution.Env, a beaconArgs) (section.Outcome, error) {
	if current, _ := env.Beacons(); current.Entries(true, true).Has(a.Name) {
		return section.Succeeded("Beacon %s is already configured.", a.Name), nil
	}
	return a.store(ctx, env, "adding", section.Succeeded("Beacon: %s would be added.", a.Name), section.Succeeded("Added beacon: %s.", a.Name))
}

func beaconsModify(ctx context.Context, env *execution.Env, a beaconArgs) (section.Outcome, error) {
	old, refusal := currentBeacon(env, a.Name)
	if refusal != nil {
		return *refusal, nil
	}
	if pyval.Equal(old, a.Data) {
		return section.Succeeded("Job %s in correct state", a.Name), nil
	}
	done := section.Succeeded("Modified beacon: %s.", a.Name)
	done.Changes = value.NewMap("old", old, "new", a.Data)
	return a.store(ctx, env, "modifying", section.Succeeded("Beacon: %s would be modified.", a.Name), done)
}

type beaconNameArgs struct {
	section.NameArg
	section.ChangeArgs
}

func beaconsDelete(_ context.Context, env *execution.Env, a beaconNameArgs) (section.Outcome, error) {
	if a.Test {
		return section.Succeeded("Beacon: %s would be deleted.", a.Name), nil
	}
	if current, _ := env.Beacons(); section.InPillarOnly(current, a.Name) {
		return section.Failed("Cannot delete beacon item %s, it is configured in pillar.", a.Name), nil
	}
	return editBeacons(env, section.Succeeded("Deleted beacon: %s.", a.Name), func(configured *value.Map) { configured.Delete(a.Name) })
}

func beaconsReset(_ context.Context, env *execution.Env, a section.ChangeArgs) (section.Outcome, error) {
	if a.Test {
		return section.Succeeded("Beacons would be reset."), nil
	}
	return editBeacons(env, section.Succeeded("Beacon configuration reset."), func(configured *value.Map) { *configured = value.Map{} })
}

func switchBeacon(enabled bool) func(context.Context, *execution.Env, beaconNameArgs) (section.Outcome, error) {
	capital, lower := section.Verb(enabled)
	return func(_ context.Context, env *execution.Env, a beaconNameArgs) (section.Outcome, error) {
		if a.Test {
			return section.Succeeded("Beacon %s would be %s.", a.Name, lower), nil
		}
		written, refusal := currentBeacon(env, a.Name)
		if refusal != nil {
			return *refusal, nil
		}
		return editBeacons(env, section.Succeeded("%s beacon %s on minion.", capital, a.Name),
			func(configured *value.Map) { configured.Set(a.Name, beacons.WithEnabled(written, enabled)) })
	}
}

func switchBeacons(enabled bool) func(context.Context, *execution.Env, section.ChangeArgs) (section.Outcome, error) {
	capital, lower := section.Verb(enabled)
	return func(_ context.Context, env *execution.Env, a section.ChangeArgs) (section.Outcome, error) {
		if a.Test {
			return section.Succeeded("Beacons would be %s.", lower), nil
		}
		return editBeacons(env, section.Succeeded("%s beacons on minion.", capital), func(configured *value.Map) { configured.Set("enabled", enabled) })
	}
}

func beaconsSave(_ context.Context, env *execution.Env, a section.ChangeArgs) (section.Outcome, error) {
	if a.Test {
		return section.Succeeded("Beacons would be saved."), nil
	}
	current, _ := env.Beacons()
	path, err := section.Save(env, "beacons.conf", "beacons", current.Entries(true, false))
	return section.Succeeded("Beacons saved to %s.", path), err
}
