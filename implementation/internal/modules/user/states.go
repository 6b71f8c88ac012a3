package user

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/group"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/account"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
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
	PersistHome     bool               `arg:"persist_home"`
}

// directory asks the user, group and shadow modules about accounts. It keeps the first error, after which no answer counts.
type directory struct {
	call *state.Call
	err  error
}

func ask[T any](ctx context.Context, d *directory, name, subject string) T {
	answer, err := statecall.Ask[T](ctx, d.call, name, function.Positional(subject))
	d.err = cmp.Or(d.err, err)
	return answer
}

// groupNumber reads a group given by name or number, or is -1.
func (d *directory) groupNumber(ctx context.Context, name string) int {
	if number, err := strconv.Atoi(name); err == nil {
		return number
	}
	return cmp.Or(ask[*group.Details](ctx, d, "group.info", name), &group.Details{GID: -1}).GID
}

func (d *directory) hasGroup(ctx context.Context, name string) bool {
	return ask[bool](ctx, d, "group.info", name)
}

// snapshot is all that is known of a user.
func (d *directory) snapshot(ctx context.Context, name string) *value.Map {
	return pyval.Merge(ask[*value.Map](ctx, d, "user.info", name), ask[*value.Map](ctx, d, "shadow.info", name), "overwrite", false)
}

func userPresent(ctx context.Context, call *state.Call, a userArgs) (result state.Result, err error) {
	for _, field := range []*string{a.FullName, a.RoomNumber, a.WorkPhone} {
		if field != nil && strings.Contains(*field, ",") {
			return state.Failed("Unsupported char ',' in %s", *field), nil
		}
	}
	d := &directory{call: call}
	missing := slices.DeleteFunc(slices.Clone(a.Groups), func(name string) bool { return d.hasGroup(ctx, name) })
	if len(missing) > 0 && !call.Test {
		return state.Failed("The following group(s) are not present: %s", strings.Join(missing, ",")), d.err
	}
	if call.Chunk.Low.At("groups") != nil {
		a.Groups = append(function.CommaList{}, a.Groups...) // an empty list means no groups, and none means any
	}
	// An earlier state of a test run might have made the missing ones.
	a.Groups = slices.DeleteFunc(a.Groups, func(name string) bool { return slices.Contains(missing, name) })
	a.Groups = append(a.Groups, slices.DeleteFunc(a.OptionalGroups, func(name string) bool { return !d.hasGroup(ctx, name) })...)
	if a.HashPassword && a.Password != "" {
		current, _ := ask[*value.Map](ctx, d, "shadow.info", a.Name).At("passwd").(string)
		if a.Password, err = shadow.HashPassword(ctx, a.Password, current); err != nil {
			return result, err
		}
	}
	current := ask[*Details](ctx, d, "user.info", a.Name)
	switch {
	case d.err != nil:
		return result, d.err
	case current != nil:
		if result, err = a.update(ctx, d, *current); len(missing) > 0 && result.Outcome == state.WouldChange {
			result.Comment += "groups (pending creation): " + strings.Join(missing, ",") + "\n"
		}
		return result, err
	case call.Test && len(missing) > 0:
		return state.Pending("User %s set to be added (pending groups: %s)", a.Name, strings.Join(missing, ",")), nil
	case call.Test:
		return state.Pending("User %s set to be added", a.Name), nil
	}
	return a.create(ctx, d)
}

func (a userArgs) create(ctx context.Context, d *directory) (state.Result, error) {
	args := function.KeywordsOf(a.Account)
	if gid, err := strconv.Atoi(a.GID); err == nil {
		args = args.With("gid", gid)
	}
	if err := statecall.Do(ctx, d.call, "user.add", args); err != nil {
		return state.Failed("Failed to create new user %s: %v", a.Name, err), nil
	}
	result := state.Done("New user %s created", a.Name).WithAll(ask[*value.Map](ctx, d, "user.info", a.Name))
	if !a.CreateHome {
		result = result.With("home", "")
	}
	a.EnforcePassword = true
	corrections := a.passwordCorrections(ask[*value.Map](ctx, d, "shadow.info", a.Name))
	if d.err != nil {
		return result, d.err
	}
	for _, c := range corrections {
		if err := c.Apply(ctx, d.call); err != nil {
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

func (a userArgs) update(ctx context.Context, d *directory, current Details) (state.Result, error) {
	corrections, refusal := a.corrections(ctx, d, current)
	if d.err != nil || len(corrections) == 0 {
		return state.Done("User %s is present and up to date", a.Name), cmp.Or(d.err, refusal)
	}
	if d.call.Test {
		return state.Pending("The following user attributes are set to be changed:\n%s", account.ListCorrections(corrections)), nil
	}
	before := d.snapshot(ctx, a.Name)
	failures := account.ApplyAll(ctx, d.call, corrections)
	result := state.Done("Updated user %s", a.Name)
	for key, now := range d.snapshot(ctx, a.Name).All() {
		switch {
		case pyval.Equal(now, before.At(key)):
		case key == "passwd":
			result = result.With("passwd", redacted)
		default:
			result = result.With(pyval.Str(key), now)
		}
	}
	return result, errors.Join(failures, d.err)
}

func userAbsent(ctx context.Context, call *state.Call, a struct {
	state.Named
	Purge bool `arg:"purge"`
	Force bool `arg:"force"`
}) (state.Result, error) {
	d := &directory{call: call}
	current := ask[*Details](ctx, d, "user.info", a.Name)
	switch {
	case current == nil:
		return state.Done("User %s is not present", a.Name), d.err
	case call.Test:
		return state.Pending("User %s set for removal", a.Name), nil
	}
	if err := statecall.Do(ctx, call, "user.delete", function.Positional(a.Name, a.Purge, a.Force)); err != nil {
		return state.Failed("Failed to remove user %s: %v", a.Name, err), nil
	}
	result := state.Done("Removed user %s", a.Name)
	for _, name := range current.Groups {
		if !d.hasGroup(ctx, name) {
			result = result.With(name+" group", "removed")
		}
	}
	return result.With(a.Name, "removed"), d.err
}
