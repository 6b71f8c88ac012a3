package reactor

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// ManageTag starts the tags by which Salt's reactor runner talks to a reactor.
const ManageTag = "salt/reactors/manage/"

// List returns the rules as the reactor option has them.
func (r *Reactor) List() []any {
	listed := []any{}
	for _, rule := range r.current() {
		listed = append(listed, value.NewMap(rule.tag, value.From(rule.files)))
	}
	return listed
}

// Add adds a rule until the master stops, unless the tag has one.
func (r *Reactor) Add(tag string, files any) *value.Map {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(r.rules, func(other rule) bool { return other.tag == tag }) {
		return value.NewMap("status", false, "comment", "Reactor already exists.")
	}
	r.rules = append(slices.Clip(r.rules), newRule(tag, files))
	return value.NewMap("status", true, "comment", "Reactor added.")
}

// Delete removes the first rule for a tag until the master stops.
func (r *Reactor) Delete(tag string) *value.Map {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.rules, func(other rule) bool { return other.tag == tag })
	if at < 0 {
		return value.NewMap("status", false, "comment", "Reactor does not exists.")
	}
	r.rules = slices.Concat(r.rules[:at], r.rules[at+1:])
	return value.NewMap("status", true, "comment", "Reactor deleted.")
}

// IsLeader reports whether the reactor reacts, as it does from its start.
func (r *Reactor) IsLeader() bool { return !r.follower.Load() }

// SetLeader turns reacting on or off.
func (r *Reactor) SetLeader(leader bool) { r.follower.Store(!leader) }

// Answer carries out a request of Salt's runner, and returns the end of the tag and the data that it waits for, or nil.
func (r *Reactor) Answer(verb string, request *value.Map) (tag string, data *value.Map) {
	event := pyval.Str(request.At("event"))
	switch verb {
	case "list":
		return "list-results", value.NewMap("reactors", r.List())
	case "add":
		return "add-complete", value.NewMap("result", r.Add(event, request.At("reactors")), "reactors", r.List())
	case "delete":
		return "delete-complete", value.NewMap("result", r.Delete(event), "reactors", r.List())
	case "set_leader":
		r.SetLeader(pyval.Truthy(request.At("value")))
		fallthrough
	case "is_leader":
		return "leader/value", value.NewMap("result", r.IsLeader())
	}
	return "", nil
}
