package user

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/account"
	"github.com/saltsim/saltsim/implementation/internal/modules/shadow"
)

func (a userArgs) byUsermod(attribute string, wanted any, options ...string) account.Correction {
	return account.Correction{Attribute: attribute, Wanted: wanted, Apply: func(ctx context.Context) error { return account.Modify(ctx, a.Name, options...) }}
}

func (a userArgs) corrections(current Details) (all []account.Correction, refusal error) {
	renumber := func(kind string, from int, to string, allowed bool) {
		all = append(all, a.byUsermod(kind, to, "--"+kind, to))
		if !allowed {
			refusal = errors.Join(refusal, fmt.Errorf("Changing %s (%d -> %s) not permitted, set allow_%[1]s_change to True to "+
				"force this change. Note that this will not change file ownership.", kind, from, to))
		}
	}
	if a.UID != nil && *a.UID != current.UID {
		renumber("uid", current.UID, strconv.Itoa(*a.UID), a.AllowUIDChange)
	}
	if a.UserGroup != nil && *a.UserGroup && !isMissingGroup(a.Name) {
		a.GID = a.Name
	}
	gid := groupNumber(a.GID)
	if a.GID != "" && gid != current.GID {
		renumber("gid", current.GID, a.GID, a.AllowGIDChange)
	}
	if refusal != nil {
		return nil, fmt.Errorf("Encountered error checking for needed changes. Additional info follows:\n\n- %s",
			strings.ReplaceAll(refusal.Error(), "\n", "\n- "))
	}
	if groups, differ := a.wantedGroups(current, gid); differ {
		all = append(all, a.byUsermod("groups", groups, "--groups", strings.Join(groups, ",")))
	}
	home := current.Home
	if a.Home != "" && a.Home != home {
		home, all = a.Home, append(all, a.byUsermod("home", a.Home, "--home", a.Home))
	}
	if a.CreateHome && !fsops.IsDir(home) {
		all = append(all, account.Correction{Attribute: "homeDoesNotExist", Wanted: home, Apply: func(context.Context) error { return makeHome(a.Name, home) }})
	}
	if a.Shell != "" && a.Shell != current.Shell {
		all = append(all, a.byUsermod("shell", a.Shell, "--shell", a.Shell))
	}
	all = append(all, a.passwordCorrections()...)
	for _, field := range []struct {
		attribute, current string
		wanted             *string
	}{
		{"fullname", current.FullName, a.FullName}, {"roomnumber", current.RoomNumber, a.RoomNumber},
		{"workphone", current.WorkPhone, a.WorkPhone}, {"homephone", current.HomePhone, a.HomePhone}, {"other", current.Other, a.Other},
	} {
		if field.wanted != nil && *field.wanted != field.current {
			all = append(all, a.byUsermod(field.attribute, *field.wanted, "--comment", a.Over(current)))
		}
	}
	return all, nil
}

// groupNumber reads a group given by name or number, or is -1.
func groupNumber(group string) int {
	if number, err := strconv.Atoi(group); err == nil {
		return number
	}
	number, _ := fsops.GID(group)
	return number
}

// wantedGroups returns the groups that the user should be in besides its primary one, and whether it is not.
func (a userArgs) wantedGroups(current Details, newGID int) ([]string, bool) {
	if a.Groups == nil {
		return nil, false
	}
	if newGID < 0 {
		newGID = current.GID
	}
	others := func(groups []string, primary int) []string {
		groups = slices.DeleteFunc(append([]string{}, groups...), func(name string) bool { return groupNumber(name) == primary })
		slices.Sort(groups)
		return slices.Compact(groups)
	}
	have, wanted := others(others(current.Groups, current.GID), newGID), []string(a.Groups)
	if !a.RemoveGroups {
		wanted = slices.Concat(wanted, have)
	}
	wanted = others(wanted, newGID)
	return wanted, !slices.Equal(wanted, have)
}

func makeHome(name, home string) error {
	owner, _ := accounts.UserNamed(name)
	if err := fsops.MakeDirs(home, fsops.Perms{}); err != nil {
		return err
	}
	_, err := fsops.Meta{UID: owner.UID, GID: owner.GID, Mode: "0755"}.Perms().Apply(home, false)
	return err
}

func (a userArgs) passwordCorrections() (all []account.Correction) {
	current, _ := accounts.ShadowOf(a.Name)
	hash, locked := strings.CutPrefix(current.Password, "!")
	wantsLock := a.PasswordLock != nil && *a.PasswordLock
	switch {
	case a.EmptyPassword && current.Password != "" && (!wantsLock || hash != ""):
		locked, all = false, append(all, a.byUsermod("empty_password", true, "--password", ""))
	case a.EmptyPassword || a.Password == "" || a.Password == current.Password || wantsLock && a.Password == hash:
	case a.EnforcePassword || current.Password == "!":
		locked = strings.HasPrefix(a.Password, "!")
		all = append(all, account.Correction{Attribute: "passwd", Wanted: redacted, Apply: func(ctx context.Context) error { return shadow.SetPassword(ctx, a.Name, a.Password) }})
	}
	for _, age := range []struct {
		attribute, option string
		current           int
		wanted            *int
	}{
		{"date", "--lastday", current.LastChange, a.Date}, {"mindays", "--mindays", current.Min, a.MinDays},
		{"maxdays", "--maxdays", current.Max, a.MaxDays}, {"inactdays", "--inactive", current.Inactive, a.InactiveDays},
		{"warndays", "--warndays", current.Warn, a.WarnDays}, {"expire", "--expiredate", current.Expiring, a.Expire},
	} {
		if age.wanted != nil && *age.wanted != age.current {
			all = append(all, account.Correction{Attribute: age.attribute, Wanted: *age.wanted, Apply: func(ctx context.Context) error {
				return shadow.SetAgeing(ctx, a.Name, age.option, strconv.Itoa(*age.wanted))
			}})
		}
	}
	if a.PasswordLock != nil && wantsLock != locked {
		all = append(all, a.byUsermod("password_lock", wantsLock, map[bool]string{true: "--lock", false: "--unlock"}[wantsLock]))
	}
	return all
}
