package user

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/account"
	"github.com/saltsim/saltsim/implementation/internal/modules/shadow"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

const redacted = "XXX-REDACTED-XXX"

// States returns the user.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("user.present", "Keep a user with the given attributes.", userPresent),
		state.New("user.absent", "Delete a user, with purge its home too.", userAbsent),
	}
}

type userArgs struct {
	Account
	OptionalGroups  function.CommaList `arg:"optional_groups"`
	RemoveGroups    bool               `arg:"remove_groups" default:"true"`
	Password        string             `arg:"password"`
	HashPassword    bool               `arg:"hash_password"`
	EnforcePassword bool               `arg:"enforce_password" default:"true"`
	EmptyPassword   bool               `arg:"empty_password"`
	PasswordLock    *bool              `arg:"password_lock"`
	Date            *int               `arg:"date"`
	MinDays         *int               `arg:"mindays"`
	MaxDays         *int               `arg:"maxdays"`
	InactiveDays    *int               `arg:"inactdays"`
	WarnDays        *int               `arg:"warndays"`
	Expire          *int               `arg:"expire"`
	AllowUIDChange  bool               `arg:"allow_uid_change"`
	AllowGIDChange  bool               `arg:"allow_gid_change"`
}

func isMissingGroup(name string) bool {
	_, found := accounts.GroupNamed(name)
	return !found
}

func userPresent(ctx context.Context, call *state.Call, a userArgs) (result state.Result, err error) {
	for _, field := range []*string{a.FullName, a.RoomNumber, a.WorkPhone} {
		if field != nil && strings.Contains(*field, ",") {
			return state.Failed("Unsupported char ',' in %s", *field), nil
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(a.Groups), func(g string) bool { return !isMissingGroup(g) }); len(missing) > 0 {
		return state.Failed("The following group(s) are not present: %s", strings.Join(missing, ",")), nil
	}
	if call.Chunk.Low.At("groups") != nil {
		a.Groups = append(function.CommaList{}, a.Groups...) // an empty list means no groups, and none means any
	}
	a.Groups = append(a.Groups, slices.DeleteFunc(a.OptionalGroups, isMissingGroup)...)
	if a.HashPassword && a.Password != "" {
		current, _ := accounts.ShadowOf(a.Name)
		if a.Password, err = shadow.HashPassword(ctx, a.Password, current.Password); err != nil {
			return result, err
		}
	}
	current, exists := Info(a.Name)
	switch {
	case exists:
		return a.update(ctx, call, current)
	case call.Test:
		return state.Pending("User %s set to be added", a.Name), nil
	}
	return a.create(ctx)
}

func (a userArgs) create(ctx context.Context) (state.Result, error) {
	if err := Add(ctx, a.Account); err != nil {
		return state.Failed("Failed to create new user %s: %v", a.Name, err), nil
	}
	created, _ := Info(a.Name)
	if !a.CreateHome {
		created.Home = ""
	}
	result := state.Done("New user %s created", a.Name).WithAll(value.From(created).(*value.Map))
	a.EnforcePassword = true
	for _, c := range a.passwordCorrections() {
		if err := c.Apply(ctx); err != nil {
			return result, fmt.Errorf("User %s created but failed to set %s: %w", a.Name, c.Attribute, err)
		}
		switch c.Attribute {
		case "passwd":
			result = result.With("password", redacted)
		case "empty_password":
			result = result.With("password", "")
		default:
			result = result.With(c.Attribute, c.Wanted)
		}
	}
	return result, nil
}

func (a userArgs) update(ctx context.Context, call *state.Call, current Details) (state.Result, error) {
	corrections, err := a.corrections(current)
	if err != nil || len(corrections) == 0 {
		return state.Done("User %s is present and up to date", a.Name), err
	}
	if call.Test {
		return state.Pending("The following user attributes are set to be changed:\n%s", account.ListCorrections(corrections)), nil
	}
	before := snapshot(a.Name)
	err = account.ApplyAll(ctx, corrections)
	result := state.Done("Updated user %s", a.Name)
	for key, now := range snapshot(a.Name).All() {
		if changed := !pyval.Equal(now, before.At(key)); changed && key == "passwd" {
			result = result.With("passwd", redacted)
		} else if changed {
			result = result.With(pyval.Str(key), now)
		}
	}
	return result, err
}

// snapshot is all that is known of a user.
func snapshot(name string) *value.Map {
	details, _ := Info(name)
	return pyval.Merge(value.From(details).(*value.Map), shadow.ShadowInfo(name), "overwrite", false)
}

func userAbsent(ctx context.Context, call *state.Call, a struct {
	state.Named
	Purge bool `arg:"purge"`
	Force bool `arg:"force"`
}) (state.Result, error) {
	current, exists := Info(a.Name)
	if !exists {
		return state.Done("User %s is not present", a.Name), nil
	} else if call.Test {
		return state.Pending("User %s set for removal", a.Name), nil
	}
	if err := Delete(ctx, Deletion{Name: a.Name, RemoveHome: a.Purge, Force: a.Force}); err != nil {
		return state.Failed("Failed to remove user %s: %v", a.Name, err), nil
	}
	result := state.Done("Removed user %s", a.Name)
	for _, group := range current.Groups {
		if isMissingGroup(group) {
			result = result.With(group+" group", "removed")
		}
	}
	return result.With(a.Name, "removed"), nil
}
