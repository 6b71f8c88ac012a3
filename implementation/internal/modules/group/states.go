package group

import (
	"context"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/account"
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
	current, exists := GroupInfo(a.Name)
	if !exists {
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
	if err := account.ApplyAll(ctx, corrections); err != nil {
		failed := value.NewMap()
		current, _ = GroupInfo(a.Name)
		for _, c := range a.corrections(current) {
			failed.Set(c.Attribute, value.From(c.Wanted))
		}
		return state.Failed("%sSome changes could not be applied: %v", result.Comment, err).With("Failed", failed), nil
	}
	result.Outcome = state.Success
	return result.With("Final", "All changes applied successfully"), nil
}

func (a groupArgs) create(ctx context.Context, call *state.Call) (state.Result, error) {
	if call.Test {
		return state.Pending("Group %s set to be added", a.Name), nil
	}
	if a.GID != nil && !a.NonUnique {
		if holder, taken := accounts.GroupWithID(*a.GID); taken {
			return state.Failed("Group %s is not present but gid %d is already taken by group %s", a.Name, *a.GID, holder.Name), nil
		}
	}
	if err := AddGroup(ctx, a.Group); err != nil {
		return state.Failed("Failed to create new group %s: %v", a.Name, err), nil
	}
	created, _ := GroupInfo(a.Name)
	err := account.ApplyAll(ctx, a.corrections(created))
	created, _ = GroupInfo(a.Name)
	return state.Done("New group %s created", a.Name).WithAll(value.From(created).(*value.Map)), err
}

func (a groupArgs) corrections(current GroupDetails) (all []account.Correction) {
	if a.GID != nil && *a.GID != current.GID {
		all = append(all, account.Correction{Attribute: "gid", Wanted: *a.GID, Apply: func(ctx context.Context) error { return Renumber(ctx, a.Group) }})
	}
	added := without(a.AddUsers, current.Members)
	members := append(without(current.Members, a.DeleteUsers), added...)
	if a.Members != nil {
		members = *a.Members
	}
	setMembers := func(ctx context.Context) error { return SetMembers(ctx, a.Name, members) }
	dropped := without(current.Members, members)
	if a.Members != nil && len(dropped)+len(without(members, current.Members)) > 0 {
		return append(all, account.Correction{Attribute: "members", Wanted: members, Apply: setMembers})
	}
	if len(added) > 0 {
		all = append(all, account.Correction{Attribute: "addusers", Wanted: added, Apply: setMembers})
	}
	if len(dropped) > 0 {
		all = append(all, account.Correction{Attribute: "delusers", Wanted: dropped, Apply: setMembers})
	}
	return all
}

func groupAbsent(ctx context.Context, call *state.Call, a state.Named) (state.Result, error) {
	if _, exists := GroupInfo(a.Name); !exists {
		return state.Done("Group not present"), nil
	} else if call.Test {
		return state.Pending("Group %s is set for removal", a.Name), nil
	}
	if err := DeleteGroup(ctx, a.Name); err != nil {
		return state.Failed("Failed to remove group %s: %v", a.Name, err), nil
	}
	return state.Done("Removed group %s", a.Name).With(a.Name, ""), nil
}
