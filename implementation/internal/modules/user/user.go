// Package user manages the machine's users with the shadow tools.
package user

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/account"
)

// Functions returns the user.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		account.Describe("user.info", "Describe a user, or return {} if there is none.", func(name string) any { return account.OrEmpty(Info(name)) }),
		account.Describe("user.list_groups", "List a user's groups.", func(name string) any {
			info, _ := Info(name)
			return append([]string{}, info.Groups...)
		}),
		account.Describe("user.primary_group", "Return the name of a user's primary group.", primaryGroup),
		account.ListAll("user.getent", "Describe the local users.", func() any { return account.MapAll(accounts.Users(), infoOf) }),
		account.ListAll("user.list_users", "List the local users.", func() any {
			return slices.Sorted(slices.Values(account.MapAll(accounts.Users(), func(u accounts.User) string { return u.Name })))
		}),
		account.Change("user.add", "Create a user.", Add),
		account.Change("user.delete", "Delete a user.", Delete),
		account.Change("user.chuid", "Change a user's number.", modifier("--uid")),
		account.Change("user.chgid", "Change a user's primary group.", modifier("--gid")),
		account.Change("user.chshell", "Change a user's shell.", modifier("--shell")),
		account.Change("user.rename", "Change a user's name.", modifier("--login")),
		account.Change("user.chhome", "Change a user's home, with persist moving its contents.", changeHome),
		account.Change("user.chgroups", "Set a user's other groups, or with append add to them.", changeGroups),
		account.Change("user.chfullname", "Change a user's full name.", commenter(func(text *string) Gecos { return Gecos{FullName: text} })),
		account.Change("user.chroomnumber", "Change a user's room number.", commenter(func(text *string) Gecos { return Gecos{RoomNumber: text} })),
		account.Change("user.chworkphone", "Change a user's work phone.", commenter(func(text *string) Gecos { return Gecos{WorkPhone: text} })),
		account.Change("user.chhomephone", "Change a user's home phone.", commenter(func(text *string) Gecos { return Gecos{HomePhone: text} })),
		account.Change("user.chother", "Change the last part of a user's comment.", commenter(func(text *string) Gecos { return Gecos{Other: text} })),
	}
}

// Details is a user's entry, as user.info shows it.
type Details struct {
	GID        int      `salt:"gid"`
	Groups     []string `salt:"groups"`
	Home       string   `salt:"home"`
	Name       string   `salt:"name"`
	Password   string   `salt:"passwd"`
	Shell      string   `salt:"shell"`
	UID        int      `salt:"uid"`
	FullName   string   `salt:"fullname"`
	RoomNumber string   `salt:"roomnumber"`
	WorkPhone  string   `salt:"workphone"`
	HomePhone  string   `salt:"homephone"`
	Other      string   `salt:"other"`
}

// Info looks a user up.
func Info(name string) (Details, bool) {
	user, found := accounts.UserNamed(name)
	if !found {
		return Details{}, false
	}
	return infoOf(user), true
}

func infoOf(u accounts.User) Details {
	gecos := append(strings.SplitN(u.Gecos, ",", 5), "", "", "", "")
	return Details{
		GID: u.GID, Groups: u.GroupNames(), Home: u.Home, Name: u.Name, Password: u.Password, Shell: u.Shell, UID: u.UID,
		FullName: gecos[0], RoomNumber: gecos[1], WorkPhone: gecos[2], HomePhone: gecos[3], Other: gecos[4],
	}
}

func primaryGroup(name string) any {
	if user, ok := accounts.UserNamed(name); ok {
		if group, ok := accounts.GroupWithID(user.GID); ok {
			return group.Name
		}
	}
	return nil
}

// Gecos is the arguments that make up a user's comment field. Those that are nil stay as they are.
type Gecos struct {
	FullName   *string `arg:"fullname"`
	RoomNumber *string `arg:"roomnumber"`
	WorkPhone  *string `arg:"workphone"`
	HomePhone  *string `arg:"homephone"`
	Other      *string `arg:"other"`
}

// Over returns the comment field of a user, with the given parts replaced.
func (g Gecos) Over(d Details) string {
	return strings.TrimRight(strings.Join([]string{
		*cmp.Or(g.FullName, &d.FullName), *cmp.Or(g.RoomNumber, &d.RoomNumber), *cmp.Or(g.WorkPhone, &d.WorkPhone),
		*cmp.Or(g.HomePhone, &d.HomePhone), *cmp.Or(g.Other, &d.Other),
	}, ","), ",")
}

// Account is the arguments of user.add.
type Account struct {
	Name   string             `arg:"name,required"`
	UID    *int               `arg:"uid"`
	GID    string             `arg:"gid"` // a name or a number
	Groups function.CommaList `arg:"groups"`
	Home   string             `arg:"home"`
	Shell  string             `arg:"shell"`
	Unique bool               `arg:"unique" default:"true"`
	System bool               `arg:"system"`
	Gecos
	CreateHome bool  `arg:"createhome" default:"true"`
	NoLogInit  bool  `arg:"nologinit,keyword"`
	UserGroup  *bool `arg:"usergroup,keyword"`
}

// Add creates a user.
func Add(ctx context.Context, a Account) error {
	argv := []string{"useradd", map[bool]string{true: "--create-home", false: "--no-create-home"}[a.CreateHome]}
	option := func(wanted bool, words ...string) {
		if wanted {
			argv = append(argv, words...)
		}
	}
	if a.UID != nil {
		argv = append(argv, "--uid", fmt.Sprint(*a.UID))
		option(!a.Unique, "--non-unique")
	}
	// useradd refuses to make the user's own group if there is one of that name.
	if _, taken := accounts.GroupNamed(a.Name); taken && a.GID == "" && (a.UserGroup == nil || *a.UserGroup) {
		a.GID = a.Name
	}
	option(a.GID != "", "--gid", a.GID)
	if a.GID == "" && a.UserGroup != nil {
		argv = append(argv, map[bool]string{true: "--user-group", false: "--no-user-group"}[*a.UserGroup])
	}
	option(len(a.Groups) > 0, "--groups", strings.Join(a.Groups, ","))
	option(a.Home != "", "--home-dir", a.Home)
	option(a.Shell != "", "--shell", a.Shell)
	option(a.System, "--system")
	option(a.NoLogInit, "--no-log-init")
	_, err := systool.Run(ctx, append(argv, "--comment", a.Over(Details{}), "--", a.Name)...)
	return err
}

// Deletion is the arguments of user.delete.
type Deletion struct {
	Name       string `arg:"name,required"`
	RemoveHome bool   `arg:"remove"`
	Force      bool   `arg:"force"`
}

// Delete deletes a user.
func Delete(ctx context.Context, a Deletion) error {
	argv := []string{"userdel"}
	if a.RemoveHome {
		argv = append(argv, "--remove")
	}
	if a.Force {
		argv = append(argv, "--force")
	}
	_, err := systool.Run(ctx, append(argv, "--", a.Name)...)
	return err
}

func modifier(option string) func(context.Context, account.SettingArgs) error {
	return func(ctx context.Context, a account.SettingArgs) error {
		setting, err := a.Setting()
		if err != nil {
			return err
		}
		return account.Modify(ctx, a.Name, option, setting)
	}
}

func changeHome(ctx context.Context, a struct {
	account.NameArgs
	Home    string `arg:"home,required"`
	Persist bool   `arg:"persist"`
}) error {
	if a.Persist {
		return account.Modify(ctx, a.Name, "--home", a.Home, "--move-home")
	}
	return account.Modify(ctx, a.Name, "--home", a.Home)
}

func changeGroups(ctx context.Context, a struct {
	account.NameArgs
	Groups function.CommaList `arg:"groups,required"`
	Append bool               `arg:"append"`
}) error {
	if a.Append {
		return account.Modify(ctx, a.Name, "--append", "--groups", strings.Join(a.Groups, ","))
	}
	return account.Modify(ctx, a.Name, "--groups", strings.Join(a.Groups, ","))
}

// commenter changes one part of a user's comment field.
func commenter(part func(text *string) Gecos) func(context.Context, account.SettingArgs) error {
	return func(ctx context.Context, a account.SettingArgs) error {
		text, err := a.Setting()
		if err != nil {
			return err
		}
		current, _ := Info(a.Name) // usermod reports a missing user
		return account.Modify(ctx, a.Name, "--comment", part(&text).Over(current))
	}
}
