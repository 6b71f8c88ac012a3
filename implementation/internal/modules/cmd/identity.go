package cmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
)

// loginTimeout bounds a user's profile, as in Salt.
const loginTimeout = 10 * time.Second

// An identity is who a command runs as.
type identity struct {
	gid   *int // nil for the user's own
	home  string
	login []string // the environment of another user's login
}

func (o options) identify(ctx context.Context) (identity, error) {
	who := identity{home: os.Getenv("HOME")}
	account, known := accounts.UserNamed(o.Runas)
	if known {
		who.home = account.Home
	} else if o.Runas != "" {
		return who, fmt.Errorf("User '%s' is not available", o.Runas)
	} else if who.home == "" {
		own, _ := accounts.UserWithID(os.Geteuid()) // a service manager sets no HOME
		who.home = own.Home
	}
	if group, ok := accounts.GroupNamed(o.Group); ok {
		who.gid = &group.GID
	} else if o.Group != "" {
		return who, fmt.Errorf("Group '%s' is not available", o.Group)
	}
	if known && !o.CleanEnv {
		who.login = who.loginEnvironment(ctx, account)
	}
	return who, nil
}

// loginEnvironment asks the user's login shell, as the user. One who cannot log in gets the basics.
func (who identity) loginEnvironment(ctx context.Context, account accounts.User) []string {
	const marker = "\x00profile done\x00" // what the profile printed comes before it
	pairs := []string{
		"HOME=" + account.Home, "USER=" + account.Name, "LOGNAME=" + account.Name, "SHELL=" + account.Shell, "PATH=" + subprocess.SystemPath,
	}
	answer, _ := subprocess.Run(ctx, subprocess.Command{
		Argv: []string{account.Shell, "-l", "-c", `printf '\0profile done\0'; env -0`},
		Dir:  who.startDir(), Env: pairs, CleanEnv: true, User: account.Name, GID: who.gid, Timeout: loginTimeout,
	})
	_, listing, _ := strings.Cut(string(answer.Stdout), marker)
	for pair := range strings.SplitSeq(listing, "\x00") {
		if strings.Contains(pair, "=") {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (who identity) startDir() string {
	if !filepath.IsAbs(who.home) || unix.Access(who.home, unix.R_OK) != nil {
		return "/"
	}
	return who.home
}
