package user

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/account"
	"github.com/saltsim/saltsim/implementation/value"
)

// setting corrects an attribute that user.chATTRIBUTE sets.
func (a userArgs) setting(attribute string, wanted any) account.Correction {
	return account.Correct(attribute, wanted, "user.ch"+attribute, a.Name, wanted)
}

func (a userArgs) corrections(ctx context.Context, d *directory, current Details) (all []account.Correction, refusal error) {
	renumber := func(kind string, from int, to any, allowed bool) {
		all = append(all, a.setting(kind, to))
		if !allowed {
			refusal = errors.Join(refusal, fmt.Errorf("Changing %s (%d -> %v) not permitted, set allow_%[1]s_change to True to "+
				"force this change. Note that this will not change file ownership.", kind, from, to))
		}
	}
	uid, gid := *cmp.Or(a.UID, &current.UID), current.GID
	if uid != current.UID {
		renumber("uid", current.UID, uid, a.AllowUIDChange)
	}
	if a.UserGroup != nil && *a.UserGroup && d.hasGroup(ctx, a.Name) {
		a.GID = a.Name
	}
	if a.GID != "" {
		gid = d.groupNumber(ctx, a.GID)
	}
	if gid < 0 { // an earlier state of a test run might have made the group
		gid = current.GID
		renumber("gid", current.GID, a.GID, a.AllowGIDChange)
	} else if gid != current.GID {
		renumber("gid", current.GID, gid, a.AllowGIDChange)
	}
	if refusal != nil {
		return nil, fmt.Errorf("Encountered error checking for needed changes. Additional info follows:\n\n- %s",
			strings.ReplaceAll(refusal.Error(), "\n", "\n- "))
	}
	if groups, differ := a.wantedGroups(ctx, d, current, gid); differ {
		all = append(all, a.setting("groups", groups))
	}
	home := cmp.Or(a.Home, current.Home)
	if home != current.Home && a.PersistHome {
		all = append(all, account.Correct("home", home, "user.chhome", a.Name, home, true))
	} else if home != current.Home {
		all = append(all, a.setting("home", home))
	}
	if moves := a.PersistHome && fsops.IsDir(current.Home); a.CreateHome && !moves && !fsops.IsDir(home) {
		all = append(all, account.Correction{Attribute: "homeDoesNotExist", Wanted: home, Calls: []account.Call{
			{Function: "file.makedirs", Args: function.Positional(filepath.Clean(home))},
			{Function: "file.mkdir", Args: function.Positional(home, uid, gid, "0755")},
		}})
	}
	if a.Shell != "" && a.Shell != current.Shell {
		all = append(all, a.setting("shell", a.Shell))
	}
	all = append(all, a.passwordCorrections(ask[*value.Map](ctx, d, "shadow.info", a.Name))...)
	for _, field := range []struct {
		attribute, current string
		wanted             *string
	}{
		{"fullname", current.FullName, a.FullName}, {"roomnumber", current.RoomNumber, a.RoomNumber},
		{"workphone", current.WorkPhone, a.WorkPhone}, {"homephone", current.HomePhone, a.HomePhone}, {"other", current.Other, a.Other},
	} {
		if field.wanted != nil && *field.wanted != field.current {
			all = append(all, a.setting(field.attribute, *field.wanted))
		}
	}
	return all, nil
}

// wantedGroups returns the groups that the user should be in besides its primary one, and whether it is not.
func (a userArgs) wantedGroups(ctx context.Context, d *directory, current Details, newGID int) ([]string, bool) {
	if a.Groups == nil {
		return nil, false
	}
	others := func(groups []string, primary int) []string {
		groups = slices.DeleteFunc(append([]string{}, groups...), func(name string) bool { return d.groupNumber(ctx, name) == primary })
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

// passwordCorrections compares the state with the answer of shadow.info.
func (a userArgs) passwordCorrections(current *value.Map) (all []account.Correction) {
	password, _ := current.At("passwd").(string)
	hash, locked := strings.CutPrefix(password, "!")
	wantsLock := a.PasswordLock != nil && *a.PasswordLock
	switch {
	case a.EmptyPassword && password != "" && (!wantsLock || hash != ""):
		locked, all = false, append(all, account.Correct("empty_password", true, "shadow.del_password", a.Name))
	case a.EmptyPassword || a.Password == "" || a.Password == password || wantsLock && a.Password == hash:
	case a.EnforcePassword || password == "!":
		locked = strings.HasPrefix(a.Password, "!")
		all = append(all, account.Correct("passwd", redacted, "shadow.set_password", a.Name, a.Password))
	}
	for _, age := range []struct {
		attribute, field string
		wanted           *int
	}{
		{"date", "lstchg", a.Date}, {"mindays", "min", a.MinDays}, {"maxdays", "max", a.MaxDays},
		{"inactdays", "inact", a.InactiveDays}, {"warndays", "warn", a.WarnDays}, {"expire", "expire", a.Expire},
	} {
		if age.wanted != nil && current.At(age.field) != int64(*age.wanted) {
			all = append(all, account.Correct(age.attribute, *age.wanted, "shadow.set_"+age.attribute, a.Name, *age.wanted))
		}
	}
	if a.PasswordLock != nil && wantsLock != locked {
		name := map[bool]string{true: "shadow.lock_password", false: "shadow.unlock_password"}[wantsLock]
		all = append(all, account.Correct("password_lock", wantsLock, name, a.Name))
	}
	return all
}
