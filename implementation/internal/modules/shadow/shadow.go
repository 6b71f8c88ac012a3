// Package shadow manages users' passwords and their ageing.
package shadow

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/account"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the shadow.* functions.
func Functions() []*execution.Func {
	flip := func(option string) func(context.Context, account.NameArgs) error {
		return func(ctx context.Context, a account.NameArgs) error { return account.Modify(ctx, a.Name, option) }
	}
	return []*execution.Func{
		account.Describe("shadow.info", "Describe a user's password and its ageing.", func(name string) any { return info(name) }),
		account.Change("shadow.set_password", "Set a user's password hash.", func(ctx context.Context, a struct {
			account.NameArgs
			Hash string `arg:"password,required"`
		}) error {
			return setPassword(ctx, a.Name, a.Hash)
		}),
		account.Change("shadow.del_password", "Let a user log in without a password.", func(ctx context.Context, a account.NameArgs) error {
			return account.Modify(ctx, a.Name, "--password", "")
		}),
		account.Change("shadow.lock_password", "Lock a user's password.", flip("--lock")),
		account.Change("shadow.unlock_password", "Unlock a user's password.", flip("--unlock")),
		account.Change("shadow.set_date", "Set the day of the last password change.", ager("--lastday")),
		account.Change("shadow.set_expire", "Set the day on which an account expires.", ager("--expiredate")),
		account.Change("shadow.set_mindays", "Set the fewest days between password changes.", ager("--mindays")),
		account.Change("shadow.set_maxdays", "Set the most days between password changes.", ager("--maxdays")),
		account.Change("shadow.set_warndays", "Set the days of warning before a password expires.", ager("--warndays")),
		account.Change("shadow.set_inactdays", "Set the days after which an expired password locks the account.", ager("--inactive")),
	}
}

// info describes a user's password as shadow.info does. Every field of an unknown user is "".
func info(name string) *value.Map {
	s, found := accounts.ShadowOf(name)
	entry := value.NewMap("name", s.Name, "passwd", s.Password, "lstchg", int64(s.LastChange), "min", int64(s.Min),
		"max", int64(s.Max), "warn", int64(s.Warn), "inact", int64(s.Inactive), "expire", int64(s.Expiring))
	if !found {
		for _, key := range entry.Keys() {
			entry.Set(key, "")
		}
	}
	return entry
}

// setPassword sets a password hash, which goes by a pipe so that other users cannot see it.
func setPassword(ctx context.Context, name, hash string) error {
	if strings.ContainsAny(name+hash, ":\n") {
		return function.BadArguments("A user's name or password hash cannot hold a colon or a newline")
	}
	_, err := systool.RunCommand(ctx, subprocess.Command{Argv: []string{"chpasswd", "--encrypted"}, Stdin: []byte(name + ":" + hash + "\n")})
	return err
}

// HashPassword hashes a password with SHA-512 crypt, reusing the salt of a current hash of that kind.
func HashPassword(ctx context.Context, password, current string) (string, error) {
	if strings.Contains(password, "\n") {
		return "", function.BadArguments("A password cannot hold a newline")
	}
	argv := []string{"openssl", "passwd", "-6", "-stdin"}
	if parts := strings.Split(strings.TrimLeft(current, "!"), "$"); len(parts) == 4 && parts[1] == "6" {
		argv = append(argv, "-salt", parts[2])
	}
	hash, err := systool.RunCommand(ctx, subprocess.Command{Argv: argv, Stdin: []byte(password + "\n")})
	return strings.TrimSpace(hash), err
}

// setAgeing runs chage with one option.
func setAgeing(ctx context.Context, name, option, days string) error {
	_, err := systool.Run(ctx, "chage", option, days, "--", name)
	return err
}

func ager(option string) func(context.Context, account.SettingArgs) error {
	return func(ctx context.Context, a account.SettingArgs) error {
		days, err := a.Setting()
		if err != nil {
			return err
		}
		return setAgeing(ctx, a.Name, option, days)
	}
}
