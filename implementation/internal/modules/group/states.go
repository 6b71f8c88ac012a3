package group

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/account"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the group.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("group.present", "Keep a group with the given number and members.", groupPresent),
		state.New("group.absent", "Delete a group.", groupAbsent),
	}
}

type groupArgs struct {
	Group
	AddUsers    []string  `arg:"addusers"`
	DeleteUsers []string  `arg:"delusers"`
	Members     *[]string `arg:"members"`
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

func groupPresent(ctx context.Context, call *state.Call, a groupArgs) (state.Result, error) {
	if a.Members != nil && (a.AddUsers != nil || a.DeleteUsers != nil) {
		return state.Failed(`Error: Conflicting options "members" with "addusers" and/or "delusers" can not be used together. `), nil
	}
	if len(without(a.AddUsers, a.DeleteUsers)) < len(a.AddUsers) {
		return state.Failed("Error. Same user(s) can not be added and deleted simultaneously"), nil
	}
	current, err := Lookup(ctx, call, a.Name)
	if err != nil {
		return state.Result{}, err
	}
	if current == nil {
		return a.create(ctx, call)
	}
	corrections := a.corrections(current)
	if len(corrections) == 0 {
		return state.Done("Group %s is present and up to date", a.Name), nil
	}
	result := state.Pending("The following group attributes are set to be changed:\n%s", account.ListCorrections(corrections))
	if call.Test {
		return result, nil
	}
	if err := account.ApplyAll(ctx, call, corrections); err != nil {
		failed := value.NewMap()
		now, _ := Lookup(ctx, call, a.Name) // if this fails too, every correction is listed
		for _, c := range a.corrections(cmp.Or(now, current)) {
			failed.Set(c.Attribute, value.From(c.Wanted))
		}
		return state.Failed("%sSome changes could not be applied: %v", result.Comment, err).With("Failed", failed), nil
	}
	result.Outcome = state.Success
	return result.With("Final", "All changes applied successfully"), nil
}

// Lookup asks group.info for a group, and returns nil if there is none.
func Lookup(ctx context.Context, call *state.Call, name string) (*Details, error) {
	return statecall.Ask[*Details](ctx, call, "group.info", function.Positional(name))
}

func (a groupArgs) create(ctx context.Context, call *state.Call) (state.Result, error) {
	if call.Test {
		return state.Pending("Group %s set to be added", a.Name), nil
	}
	if a.GID != nil && !a.NonUnique {
		all, err := statecall.Ask[[]Details](ctx, call, "group.getent", function.Args{})
		if err != nil {
			return state.Result{}, err
		}
		for _, other := range all {
			if other.GID == *a.GID {
				return state.Failed("Group %s is not present but gid %d is already taken by group %s", a.Name, *a.GID, other.Name), nil
			}
		}
	}
	if err := statecall.Do(ctx, call, "group.add", function.KeywordsOf(a.Group)); err != nil {
		return state.Failed("Failed to create new group %s: %v", a.Name, err), nil
	}
	failures := account.ApplyAll(ctx, call, a.memberCorrections(nil))
	created, err := statecall.Ask[*value.Map](ctx, call, "group.info", function.Positional(a.Name))
	return state.Done("New group %s created", a.Name).WithAll(created), errors.Join(failures, err)
}

func (a groupArgs) corrections(current *Details) (all []account.Correction) {
	if a.GID != nil && *a.GID != current.GID {
		renumbering := account.Correct("gid", *a.GID, "group.chgid", a.Name, *a.GID)
		if a.NonUnique {
			renumbering.Calls[0].Args = renumbering.Calls[0].Args.With("non_unique", true)
		}
		all = append(all, renumbering)
	}
	return append(all, a.memberCorrections(current.Members)...)
}

func (a groupArgs) memberCorrections(current []string) (all []account.Correction) {
	if a.Members != nil && len(without(current, *a.Members))+len(without(*a.Members, current)) > 0 {
		return append(all, account.Correct("members", *a.Members, "group.members", a.Name, strings.Join(*a.Members, ",")))
	}
	forEach := func(attribute, name string, users []string) {
		c := account.Correction{Attribute: attribute, Wanted: users}
		for _, user := range users {
			c.Calls = append(c.Calls, account.Call{Function: name, Args: function.Positional(a.Name, user)})
		}
		if len(users) > 0 {
			all = append(all, c)
		}
	}
	forEach("addusers", "group.adduser", without(a.AddUsers, current))
	forEach("delusers", "group.deluser", without(current, without(current, a.DeleteUsers)))
	return all
}

func groupAbsent(ctx context.Context, call *state.Call, a state.Named) (state.Result, error) {
	current, err := Lookup(ctx, call, a.Name)
	switch {
	case current == nil:
		return state.Done("Group not present"), err
	case call.Test:
		return state.Pending("Group %s is set for removal", a.Name), nil
	}
	if err := statecall.Do(ctx, call, "group.delete", function.Positional(a.Name)); err != nil {
		return state.Failed("Failed to remove group %s: %v", a.Name, err), nil
	}
	return state.Done("Removed group %s", a.Name).With(a.Name, ""), nil
}
