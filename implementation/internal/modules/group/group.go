// Package group manages the machine's groups with the shadow tools.
package group

import (
	"context"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/account"
)

// Functions returns the group.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		account.Describe("group.info", "Describe a group, or return {} if there is none.", func(name string) any { return account.OrEmpty(info(name)) }),
		account.ListAll("group.getent", "Describe the local groups.", func() any { return account.MapAll(accounts.Groups(), infoOf) }),
		account.Change("group.add", "Create a group.", add),
		account.Change("group.delete", "Delete a group.", func(ctx context.Context, a account.NameArgs) error { return remove(ctx, a.Name) }),
		account.Change("group.chgid", "Change a group's number.", renumber),
		account.Change("group.adduser", "Add a user to a group.", membership("--add")),
		account.Change("group.deluser", "Remove a user from a group.", membership("--delete")),
		account.Change("group.members", "Replace the members of a group.", func(ctx context.Context, a struct {
			account.NameArgs
			Members function.CommaList `arg:"members_list,required"`
		}) error {
			return setMembers(ctx, a.Name, a.Members)
		}),
	}
}

// Details is a group's entry, as group.info shows it.
type Details struct {
	Name     string   `salt:"name"`
	Password string   `salt:"passwd"`
	GID      int      `salt:"gid"`
	Members  []string `salt:"members"`
}

// info looks a group up.
func info(name string) (Details, bool) {
	group, found := accounts.GroupNamed(name)
	return infoOf(group), found
}

func infoOf(g accounts.Group) Details {
	return Details{Name: g.Name, Password: g.Password, GID: g.GID, Members: append([]string{}, g.Members...)}
}

// Group is the arguments of group.add.
type Group struct {
	Name      string `arg:"name,required"`
	GID       *int   `arg:"gid"`
	System    bool   `arg:"system"`
	NonUnique bool   `arg:"non_unique,keyword"`
}

func (g Group) run(ctx context.Context, argv ...string) error {
	if g.GID != nil {
		argv = append(argv, "--gid", fmt.Sprint(*g.GID))
		if g.NonUnique {
			argv = append(argv, "--non-unique")
		}
	}
	_, err := systool.Run(ctx, append(argv, "--", g.Name)...)
	return err
}

// add creates a group.
func add(ctx context.Context, g Group) error {
	if g.System {
		return g.run(ctx, "groupadd", "--system")
	}
	return g.run(ctx, "groupadd")
}

// renumber changes a group's number.
func renumber(ctx context.Context, g Group) error {
	if g.GID == nil {
		return function.BadArguments("A gid is required")
	}
	return g.run(ctx, "groupmod")
}

// remove deletes a group.
func remove(ctx context.Context, name string) error {
	return Group{Name: name}.run(ctx, "groupdel")
}

// setMembers replaces the members of a group.
func setMembers(ctx context.Context, name string, members []string) error {
	return Group{Name: name}.run(ctx, "gpasswd", "--members", strings.Join(members, ","))
}

type memberArgs struct {
	account.NameArgs
	User string `arg:"username,required"`
}

func membership(option string) func(context.Context, memberArgs) error {
	return func(ctx context.Context, a memberArgs) error {
		return Group{Name: a.Name}.run(ctx, "gpasswd", option, a.User)
	}
}
