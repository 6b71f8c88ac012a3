package periodic

import (
	"context"
	"errors"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/minion/beacons"
	"github.com/saltsim/saltsim/implementation/value"
)

func beaconFunctions() []*execution.Func {
	return []*execution.Func{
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
	}
}

type yamlArg struct {
	ReturnYAML bool `arg:"return_yaml" default:"true"`
}

func beaconsList(_ context.Context, env *execution.Env, a struct {
	yamlArg
	IncludePillar bool `arg:"include_pillar" default:"true"`
	IncludeOpts   bool `arg:"include_opts" default:"true"`
	changeArgs
}) (any, error) {
	section, _ := env.Beacons()
	entries := section.Entries(a.IncludeOpts, a.IncludePillar)
	if a.ReturnYAML {
		return dump("beacons", entries), nil
	}
	return entries, nil
}

func beaconsAvailable(_ context.Context, env *execution.Env, a struct {
	yamlArg
	changeArgs
}) (any, error) {
	_, manager := env.Beacons()
	if a.ReturnYAML {
		return yamldoc.Dump(value.NewMap("beacons", manager.Available()), yamldoc.DumpOptions{}), nil
	}
	return manager.Available(), nil
}

func editBeacons(env *execution.Env, done outcome, change func(*value.Map)) (outcome, error) {
	if !env.Job.InDaemon {
		slog.Warn("No minion daemon is running, so this change to the beacons lasts only if it is saved in the same run")
	}
	section, _ := env.Beacons()
	return done, section.Edit(func(configured *value.Map) error {
		change(configured)
		return nil
	})
}

// currentBeacon returns a beacon that may be changed, or else the outcome that says why it may not.
func currentBeacon(env *execution.Env, name string) (written any, refusal *outcome) {
	section, _ := env.Beacons()
	if inPillarOnly(section, name) {
		return nil, new(failed("Cannot change beacon item %s, it is configured in pillar.", name))
	}
	written, ok := section.Entries(true, false).Get(name)
	if !ok {
		return nil, new(failed("Beacon %s is not currently configured.", name))
	}
	return written, nil
}

type beaconArgs struct {
	nameArg
	Data any `arg:"beacon_data,required"`
	changeArgs
}

// store checks a configuration and, unless this is a test, adopts it. action is "adding" or "modifying".
func (a beaconArgs) store(ctx context.Context, env *execution.Env, action string, planned, done outcome) (outcome, error) {
	_, manager := env.Beacons()
	switch err := manager.Validate(ctx, a.Name, a.Data); {
	case errors.Is(err, beacons.ErrNoModule):
		return failed("%v.", err), nil
	case err != nil:
		return failed("Beacon %s configuration invalid, not %s.\n%v", a.Name, action, err), nil
	case a.Test:
		return planned, nil
	}
	return editBeacons(env, done, func(configured *value.Map) { configured.Set(a.Name, value.Clone(a.Data)) })
}

func beaconsAdd(ctx context.Context, env *execution.Env, a beaconArgs) (outcome, error) {
	if section, _ := env.Beacons(); section.Entries(true, true).Has(a.Name) {
		return succeeded("Beacon %s is already configured.", a.Name), nil
	}
	return a.store(ctx, env, "adding", succeeded("Beacon: %s would be added.", a.Name), succeeded("Added beacon: %s.", a.Name))
}

func beaconsModify(ctx context.Context, env *execution.Env, a beaconArgs) (outcome, error) {
	old, refusal := currentBeacon(env, a.Name)
	if refusal != nil {
		return *refusal, nil
	}
	if pyval.Equal(old, a.Data) {
		return succeeded("Job %s in correct state", a.Name), nil
	}
	done := succeeded("Modified beacon: %s.", a.Name)
	done.Changes = value.NewMap("old", old, "new", a.Data)
	return a.store(ctx, env, "modifying", succeeded("Beacon: %s would be modified.", a.Name), done)
}

type beaconNameArgs struct {
	nameArg
	changeArgs
}

func beaconsDelete(_ context.Context, env *execution.Env, a beaconNameArgs) (outcome, error) {
	if a.Test {
		return succeeded("Beacon: %s would be deleted.", a.Name), nil
	}
	if section, _ := env.Beacons(); inPillarOnly(section, a.Name) {
		return failed("Cannot delete beacon item %s, it is configured in pillar.", a.Name), nil
	}
	return editBeacons(env, succeeded("Deleted beacon: %s.", a.Name), func(configured *value.Map) { configured.Delete(a.Name) })
}

func beaconsReset(_ context.Context, env *execution.Env, a changeArgs) (outcome, error) {
	if a.Test {
		return succeeded("Beacons would be reset."), nil
	}
	return editBeacons(env, succeeded("Beacon configuration reset."), func(configured *value.Map) { *configured = value.Map{} })
}

func switchBeacon(enabled bool) func(context.Context, *execution.Env, beaconNameArgs) (outcome, error) {
	capital, lower := verb(enabled)
	return func(_ context.Context, env *execution.Env, a beaconNameArgs) (outcome, error) {
		if a.Test {
			return succeeded("Beacon %s would be %s.", a.Name, lower), nil
		}
		written, refusal := currentBeacon(env, a.Name)
		if refusal != nil {
			return *refusal, nil
		}
		return editBeacons(env, succeeded("%s beacon %s on minion.", capital, a.Name),
			func(configured *value.Map) { configured.Set(a.Name, beacons.WithEnabled(written, enabled)) })
	}
}

func switchBeacons(enabled bool) func(context.Context, *execution.Env, changeArgs) (outcome, error) {
	capital, lower := verb(enabled)
	return func(_ context.Context, env *execution.Env, a changeArgs) (outcome, error) {
		if a.Test {
			return succeeded("Beacons would be %s.", lower), nil
		}
		return editBeacons(env, succeeded("%s beacons on minion.", capital), func(configured *value.Map) { configured.Set("enabled", enabled) })
	}
}

func beaconsSave(_ context.Context, env *execution.Env, a changeArgs) (outcome, error) {
	if a.Test {
		return succeeded("Beacons would be saved."), nil
	}
	section, _ := env.Beacons()
	path, err := save(env, "beacons.conf", "beacons", section.Entries(true, false))
	return succeeded("Beacons saved to %s.", path), err
}
