package master

import (
	"errors"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

// readAsMinions gives a job's target and arguments the types that they will have on arrival.
// Bytes become text, which may name more minions or override a keyword that an ACL has seen.
func readAsMinions(load *value.Map) error {
	for _, name := range []string{"tgt", "arg"} {
		packed, err := value.Pack(load.At(name), value.Network)
		if err != nil {
			return err
		}
		received, err := value.Unpack(packed)
		if err != nil {
			return err
		}
		load.Set(name, received)
	}
	return nil
}

// callsIn reads the function of a job, or the several of a compound command.
func callsIn(load *value.Map) ([]eauth.Call, error) {
	if load.At("arg") == nil {
		load.Set("arg", []any{})
	}
	args, isList := load.At("arg").([]any)
	if !isList {
		return nil, errors.New("a job's arg must be a list")
	}
	if name, single := load.At("fun").(string); single && name != "" {
		return []eauth.Call{{Function: name, Args: function.FromJob(args)}}, nil
	}
	names := texts(load, "fun")
	if len(names) == 0 || len(names) != len(list(load, "fun")) {
		return nil, errors.New("a job's fun must name a function or a list of functions")
	}
	calls := make([]eauth.Call, len(names))
	for i, name := range names {
		var own []any
		if i < len(args) {
			own, _ = args[i].([]any)
		}
		calls[i] = eauth.Call{Function: name, Args: function.FromJob(own)}
	}
	return calls, nil
}

// blacklisted applies publisher_acl_blacklist, which binds administrators too.
func (m *Master) blacklisted(user string, calls []eauth.Call) bool {
	lists := func(kind, name string) bool {
		return slices.ContainsFunc(texts(m.cfg.PublisherACLBlacklist, kind), func(pattern string) bool {
			return target.GlobOrRegexp(name, pattern)
		})
	}
	return lists("users", user) || slices.ContainsFunc(calls, func(call eauth.Call) bool { return lists("modules", call.Function) })
}

// narrow replaces the target with the list of minions that the master resolved,
// so that no other minion can find that it matches.
func (o *order) narrow() {
	o.load.Set("tgt", value.From(o.Minions))
	o.load.Set("tgt_type", "list")
}

// authorize demands a grant for every function of the job.
func (m *Master) authorize(o *order, calls []eauth.Call) bool {
	if o.by.unlimited {
		return true
	}
	scoped := false
	covers := func(scope string) bool {
		granted, err := m.fleet.Select(minioncache.Query{Target: scope, Type: "compound", KnownOnly: true})
		scoped = true
		return err == nil && isSubset(o.Minions, granted.Minions)
	}
	for _, call := range calls {
		// Clients ask this to learn whether their own job is still running.
		waiting := call.Function == "saltutil.find_job" && !o.byMinion && len(o.by.acl) > 0
		if !waiting && !o.by.acl.AllowsCall(call, covers) {
			return false
		}
	}
	// Minions match for themselves, with fresher grains and another engine for regular expressions.
	if scoped && text(o.load, "tgt_type") != "glob" && o.matcher != nil && !m.cfg.OrderMasters {
		o.narrow()
	}
	return true
}

func isSubset(some, all []string) bool {
	set := make(map[string]bool, len(all))
	for _, id := range all {
		set[id] = true
	}
	return !slices.ContainsFunc(some, func(id string) bool { return !set[id] })
}
