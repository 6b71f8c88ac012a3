package hosts

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("host.present", "Keep a name at some addresses in the hosts file.", present),
		state.New("host.absent", "Take a name from some addresses in the hosts file.", absent),
		state.New("host.only", "Keep exactly the given names at an address in the hosts file.", only),
	}
}

type hostArgs struct {
	state.Named
	Addresses []string `arg:"ip,required"`
}

// A step is one call that host.present makes.
type step struct{ kind, function, address, text, would, did string }

func present(ctx context.Context, call *state.Call, a struct {
	hostArgs
	Comment string `arg:"comment" default:""`
	Clean   bool   `arg:"clean"`
}) (result state.Result, err error) {
	listing, err := statecall.Ask[*value.Map](ctx, call, "hosts.list_hosts", function.Args{})
	if err != nil {
		return result, err
	}
	has := func(address any) bool {
		entry, _ := listing.At(address).(*value.Map)
		return pyval.Contains(pyval.AsList(entry.At("aliases")), a.Name)
	}
	var comments []string
	var additions, remarks, removals []step
	for _, address := range a.Addresses {
		entry, _ := listing.At(address).(*value.Map)
		pair, remarked := fmt.Sprintf("%s (%s)", a.Name, address), a.Comment == "" || entry.At("comment") == a.Comment
		if _, err := netip.ParseAddr(address); err != nil {
			return state.Failed("Invalid IP Address for %s", pair), nil
		}
		if !has(address) {
			additions = append(additions, step{"added", "hosts.add_host", address, a.Name, "Host " + pair + " would be added", "Added host " + pair})
		} else if remarked {
			comments = append(comments, "Host "+pair+" already present")
		}
		if pair = fmt.Sprintf("%s (%s)", address, a.Comment); !remarked {
			remarks = append(remarks, step{"comment_added", "hosts.set_comment", address, a.Comment,
				"Comment for " + pair + " would be added", "Set comment for host " + pair})
		}
	}
	for key := range listing.All() {
		switch address := pyval.Str(key); {
		case !has(address) || slices.Contains(a.Addresses, address):
		case a.Clean:
			pair := fmt.Sprintf("%s (%s)", a.Name, address)
			removals = append(removals, step{"removed", "hosts.rm_host", address, a.Name, "Host " + pair + " would be removed", "Removed host " + pair})
		default:
			result.Warnings = append(result.Warnings, fmt.Sprintf("Host %s is also at %s. Set 'clean' to remove it there, or add that to 'ip'.", a.Name, address))
		}
	}
	for _, s := range slices.Concat(additions, remarks, removals) {
		if call.Test {
			result.Outcome, s.did = state.WouldChange, s.would
		} else if err := statecall.Do(ctx, call, s.function, function.Positional(s.address, s.text)); err != nil {
			return result, err
		}
		earlier, _ := result.Changes.At(s.kind).(*value.Map)
		result, comments = result.With(s.kind, pyval.Merge(earlier, value.NewMap(s.address, []any{s.text}), "", false)), append(comments, s.did)
	}
	result.Comment = strings.Join(comments, "\n")
	return result, nil
}

func absent(ctx context.Context, call *state.Call, a hostArgs) (result state.Result, err error) {
	var comments []string
	for _, address := range a.Addresses {
		has, err := statecall.Ask[bool](ctx, call, "hosts.has_pair", function.Positional(address, a.Name))
		format := "Host %s (%s) already absent"
		if has && call.Test {
			format, result.Outcome = "Host %s (%s) needs to be removed", state.WouldChange
		} else if has {
			format, err = "Removed host %s (%s)", statecall.Do(ctx, call, "hosts.rm_host", function.Positional(address, a.Name))
		}
		if err != nil {
			return result, err
		} else if has && !call.Test {
			result = result.With("host", a.Name)
		}
		comments = append(comments, fmt.Sprintf(format, a.Name, address))
	}
	result.Comment = strings.Join(comments, "\n")
	return result, nil
}

func only(ctx context.Context, call *state.Call, a struct {
	state.Named
	Names []string `arg:"hostnames,required"`
}) (state.Result, error) {
	current, err := statecall.Ask[[]string](ctx, call, "hosts.get_alias", function.Positional(a.Name))
	old, wanted := strings.Join(current, " "), strings.Join(strings.Fields(strings.Join(a.Names, " ")), " ")
	switch {
	case err != nil || old == wanted:
		return state.Done(`IP address %s already set to "%s"`, a.Name, wanted), err
	case call.Test:
		return state.Pending(`Would change %s from "%s" to "%s"`, a.Name, old, wanted), nil
	}
	return statecall.Change(ctx, call, "hosts.set_host", function.Positional(a.Name, wanted),
		state.Done(`successfully changed %s from "%s" to "%s"`, a.Name, old, wanted).With(a.Name, value.NewMap("old", old, "new", wanted)))
}
