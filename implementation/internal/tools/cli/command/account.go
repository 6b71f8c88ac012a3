package command

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/logging"
	"github.com/saltsim/saltsim/implementation/internal/config"
)

// An account is a user that the process has to switch to. The nil account is the current user.
type account struct {
	name, home string
	uid, gid   int
	groups     []int
}

func lookupAccount(name string) (*account, error) {
	// A scratch container has no user database, so the cases that need no switch must not consult it.
	euid := os.Geteuid()
	if name == "" || name == strconv.Itoa(euid) || name == "root" && euid == 0 {
		return nil, nil
	}
	found, err := user.Lookup(name)
	if err != nil {
		if _, unknown := user.LookupId(strconv.Itoa(euid)); unknown != nil && euid != 0 {
			return nil, nil // a user without a name can be nobody else
		}
		return nil, Failf(StatusNoUser, "User not found: %q", name)
	}
	wanted := &account{name: name, home: found.HomeDir}
	wanted.uid, _ = strconv.Atoi(found.Uid)
	wanted.gid, _ = strconv.Atoi(found.Gid)
	if wanted.uid == euid {
		return nil, nil
	}
	if euid != 0 {
		return nil, Failf(StatusNoUser, "Salt is configured to run as user %q, and only root can switch to another user", name)
	}
	groups, err := found.GroupIds()
	if err != nil {
		return nil, fmt.Errorf("cannot list the groups of %s: %w", name, err)
	}
	for _, group := range groups {
		if gid, err := strconv.Atoi(group); err == nil {
			wanted.groups = append(wanted.groups, gid)
		}
	}
	return wanted, nil
}

// prepare hands the account the files, and the daemon's directories that it could not create by itself.
func (a *account) prepare(cfg *config.Daemon, files ...string) error {
	if a == nil {
		return nil
	}
	for _, dir := range []string{cfg.PKIDir, cfg.CacheDir, cfg.SockDir} {
		if dir != "" {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
			files = append(files, dir)
		}
	}
	for _, path := range files {
		if path == "" || logging.IsSyslog(path) {
			continue
		}
		if info, err := os.Lstat(path); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
			continue
		}
		if err := os.Lchown(path, a.uid, a.gid); err != nil {
			return err
		}
	}
	return nil
}

func (a *account) become() error {
	if a == nil {
		return nil
	}
	err := syscall.Setgroups(a.groups)
	if err == nil {
		err = syscall.Setgid(a.gid)
	}
	if err == nil {
		err = syscall.Setuid(a.uid)
	}
	if err != nil {
		return Failf(StatusNoUser, "Salt is configured to run as user %q but cannot switch: %v", a.name, err)
	}
	os.Setenv("HOME", a.home)
	os.Setenv("USER", a.name)
	os.Setenv("LOGNAME", a.name)
	return nil
}

// BecomeUser switches to the configured user, so that the files a tool writes stay readable by the daemon.
// A user other than root stays as they are.
func BecomeUser(name string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := lookupAccount(name)
	if err != nil {
		return err
	}
	return account.become()
}
