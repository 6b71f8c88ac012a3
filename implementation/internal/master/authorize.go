package master

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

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
func (o *outgoingJob) narrow() {
	o.DropUnknown()
	o.load.Tgt, o.load.TgtType = value.From(o.Minions), "list"
}

// authorize demands a grant for every function of the job.
func (m *Master) authorize(o *outgoingJob, calls []eauth.Call) bool {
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
	if scoped && o.load.TgtType != "glob" && o.matcher != nil && !m.cfg.OrderMasters {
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
