package docker

import (
	"cmp"
	"context"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type pool struct {
	Subnet    string `arg:"subnet"`
	Range     string `arg:"iprange"`
	Gateway   string `arg:"gateway"`
	Auxiliary any    `arg:"aux_addresses"`
}

func (p pool) request() *value.Map {
	return value.NewMap("Subnet", p.Subnet, "IPRange", p.Range, "Gateway", p.Gateway, "AuxiliaryAddresses", pairs(p.Auxiliary, "="))
}

type networkArgs struct {
	state.Named
	Containers     function.CommaList `arg:"containers"`
	Reconnect      bool               `arg:"reconnect" default:"true"`
	Driver         string             `arg:"driver" default:"bridge"`
	Options        any                `arg:"driver_opts"`
	Labels         any                `arg:"labels"`
	Internal       bool               `arg:"internal"`
	Attachable     bool               `arg:"attachable"`
	IPv6           bool               `arg:"enable_ipv6"`
	CheckDuplicate bool               `arg:"check_duplicate" default:"true"` // the state has looked
	IPAMDriver     string             `arg:"ipam_driver" default:"default"`
	IPAMOptions    any                `arg:"ipam_opts"`
	Pools          []*value.Map       `arg:"ipam_pools"`
	pool
}

func (a networkArgs) request() *value.Map {
	pools := []any{}
	for _, given := range a.Pools {
		pools = append(pools, pool{text(given, "subnet"), text(given, "iprange"), text(given, "gateway"), given.At("aux_addresses")}.request())
	}
	if a.Subnet != "" {
		pools = append(pools, a.pool.request())
	}
	return value.NewMap("Name", a.Name, "Driver", a.Driver, "Options", pairs(a.Options, "="), "Labels", pairs(a.Labels, "="), "Internal", a.Internal,
		"Attachable", a.Attachable, "EnableIPv6", a.IPv6, "CheckDuplicate", true,
		"IPAM", value.NewMap("Driver", a.IPAMDriver, "Options", pairs(a.IPAMOptions, "="), "Config", pools))
}

// covers reports whether Docker's description has all that was asked for. What was left empty is Docker's to choose.
func covers(has, wanted any) bool {
	switch wanted := wanted.(type) {
	case *value.Map:
		described, _ := has.(*value.Map)
		return !slices.ContainsFunc(wanted.Keys(), func(key any) bool { return !covers(described.At(key), wanted.At(key)) })
	case []any:
		return !slices.ContainsFunc(wanted, func(item any) bool {
			return !slices.ContainsFunc(pyval.AsList(has), func(candidate any) bool { return covers(candidate, item) })
		})
	}
	return wanted == "" || wanted == has
}

// leave disconnects a network's containers, and returns what each would need to join again.
func (e *engine) leave(network *value.Map) *value.Map {
	members := value.NewMap()
	for id, member := range mapAt(network, "Containers").All() {
		endpoint := mapAt(e.inspect("container", pyval.Str(id)), "NetworkSettings.Networks").At(network.At("Name"))
		members.Set(text(member, "Name"), value.NewMap("Aliases", at(endpoint, "Aliases"), "IPAMConfig", at(endpoint, "IPAMConfig")))
		e.post(value.NewMap("Container", id), "/networks/%s/disconnect", network.At("Id"))
	}
	return members
}

func networkPresent(ctx context.Context, call *state.Call, a networkArgs) (result state.Result, err error) {
	e, wanted := connect(ctx, call.Env), a.request()
	old, changes, joining := e.inspect("network", a.Name), value.NewMap(), value.NewMap()
	for key, setting := range wanted.All() {
		if old != nil && key != "CheckDuplicate" && (!covers(old.At(key), setting) || key == "Labels" && !covers(setting, old.At(key))) {
			changes.Set(key, value.NewMap("old", old.At(key), "new", setting))
		}
	}
	switch {
	case old == nil && call.Test:
		return state.Pending("Network will be created"), e.err
	case changes.Len() > 0 && call.Test:
		return state.Pending("Network would be recreated with new config").With(a.Name, changes), nil
	case old == nil:
		result = state.Done("Network '%s' created", a.Name).With("created", true)
	case changes.Len() > 0:
		if members := e.leave(old); a.Reconnect {
			joining = members
		}
		e.remove("/networks/%s", old.At("Id"))
		result = state.Done("Network '%s' was replaced with updated config", a.Name).With(a.Name, changes).With("recreated", true)
	default:
		result = state.Done("Network '%s' already exists, and is configured as specified", a.Name)
	}
	if result.Changed() {
		if e.post(wanted, "/networks/create"); e.err != nil {
			return state.Result{}, e.err
		}
	}
	for _, name := range a.Containers {
		if !joining.Has(name) && !mapAt(e.inspect("container", name), "NetworkSettings.Networks").Has(a.Name) {
			joining.Set(name, value.NewMap())
		}
	}
	for name, endpoint := range joining.All() {
		key := map[bool]string{true: "connected", false: "reconnected"}[endpoint.(*value.Map).Len() == 0]
		if call.Test {
			result.Outcome = state.WouldChange
		} else if e.post(value.NewMap("Container", name, "EndpointConfig", endpoint), "/networks/%s/connect", a.Name); e.err != nil {
			break
		}
		result = result.With(key, append(pyval.AsList(result.Changes.At(key)), name))
	}
	return result, e.err
}

func networkAbsent(ctx context.Context, call *state.Call, a state.Named) (result state.Result, err error) {
	e := connect(ctx, call.Env)
	network := e.inspect("network", a.Name)
	if network == nil {
		return state.Done("Network '%s' already absent", a.Name), e.err
	} else if call.Test {
		return state.Pending("Network '%s' will be removed", a.Name), nil
	}
	if members := e.leave(network); members.Len() > 0 {
		result = result.With("disconnected", members.Keys())
	}
	if e.remove("/networks/%s", network.At("Id")); e.err != nil {
		return result, e.err
	}
	return state.Done("Removed network '%s'", a.Name).WithAll(result.Changes).With("removed", true), nil
}

func volumePresent(ctx context.Context, call *state.Call, a struct {
	state.Named
	Driver  string `arg:"driver"`
	Options any    `arg:"driver_opts"`
	Force   bool   `arg:"force"`
}) (result state.Result, err error) {
	e := connect(ctx, call.Env)
	old := e.inspect("volume", a.Name)
	switch {
	case old != nil && cmp.Or(a.Driver, text(old, "Driver")) == text(old, "Driver"):
		return state.Done("Volume '%s' already exists.", a.Name), nil
	case old != nil && !a.Force:
		return state.Failed("Driver for existing volume '%s' ('%s') does not match specified driver ('%s') and force is False", a.Name, text(old, "Driver"), a.Driver), nil
	case call.Test:
		return state.Pending("The volume '%s' will be created", a.Name), e.err
	case old != nil:
		e.remove("/volumes/%s", a.Name)
	}
	if created := e.post(value.NewMap("Name", a.Name, "Driver", a.Driver, "DriverOpts", pairs(a.Options, "=")), "/volumes/create"); created != nil {
		result = result.With("created", created)
	}
	return result, e.err
}

func volumeAbsent(ctx context.Context, call *state.Call, a struct {
	state.Named
	Driver string `arg:"driver"`
}) (state.Result, error) {
	e := connect(ctx, call.Env)
	if e.inspect("volume", a.Name) == nil {
		return state.Done("Volume '%s' already absent", a.Name), e.err
	} else if call.Test {
		return state.Pending("Volume '%s' will be removed", a.Name), nil
	} else if e.remove("/volumes/%s", a.Name); e.err != nil {
		return state.Result{}, e.err
	}
	return state.Result{}.With("removed", true), nil
}
