package master

import (
	"cmp"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

// localUsers holds the keys with which accounts on the master's host prove
// themselves, each readable by its account only.
type localUsers struct {
	cfg  *config.Master
	keys []userKey
}

type userKey struct {
	name, secret string
	uid          int
	// admin is the master's own account, which no ACL limits.
	admin bool
}

func loadLocalUsers(cfg *config.Master) (*localUsers, error) {
	users := &localUsers{cfg: cfg}
	owners := users.granted()
	owners[cfg.User], owners[config.CurrentUser()] = os.Geteuid(), os.Geteuid()
	for name, uid := range owners {
		secret := cfg.HandedKeys[name]
		if secret == "" {
			var err error
			if secret, err = keyFileFor(users.keyPath(name), uid); err != nil {
				return nil, err
			}
		}
		users.keys = append(users.keys, userKey{name: name, secret: secret, uid: uid, admin: uid == os.Geteuid() || uid == 0})
	}
	return users, nil
}

// HandOutKeys gives the users of publisher_acl their keys, which only root can do. It is for a master that is about to
// change to another user.
func HandOutKeys(cfg *config.Master) (err error) {
	users := &localUsers{cfg: cfg}
	cfg.HandedKeys = map[string]string{}
	for name, uid := range users.granted() {
		if cfg.HandedKeys[name], err = keyFileFor(users.keyPath(name), uid); err != nil {
			return err
		}
	}
	return nil
}

// granted gives the ids of the accounts that publisher_acl names.
func (u *localUsers) granted() map[string]int {
	if u.cfg.PublisherACL.Len() == 0 {
		return map[string]int{}
	}
	uids := accounts()
	maps.DeleteFunc(uids, func(name string, _ int) bool { return len(u.grants(name)) == 0 })
	return uids
}

func accounts() map[string]int {
	uids := map[string]int{}
	passwd, _ := os.ReadFile("/etc/passwd")
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && !strings.Contains(fields[0], "/") {
			if uid, err := strconv.Atoi(fields[2]); err == nil {
				uids[fields[0]] = uid
			}
		}
	}
	return uids
}

func (u *localUsers) keyPath(name string) string {
	return filepath.Join(u.cfg.CacheDir, "."+name+"_key")
}

// privateKey returns what a key file holds, or "" if anyone but its user could have read it.
func privateKey(path string, uid int) string {
	var status syscall.Stat_t
	if syscall.Lstat(path, &status) == nil && status.Mode&0o077 == 0 && int(status.Uid) == uid {
		if stored, err := os.ReadFile(path); err == nil && len(stored) == len(wire.NewKeyString()) {
			return string(stored)
		}
	}
	return ""
}

// keyFileFor keeps a key that has stayed private, so that commands under way outlive a restart.
func keyFileFor(path string, uid int) (string, error) {
	if stored := privateKey(path, uid); stored != "" {
		return stored, nil
	}
	secret := wire.NewKeyString()
	if err := atomicfile.Write(path, []byte(secret), 0o600); err != nil {
		return "", err
	}
	if err := os.Lchown(path, uid, -1); err != nil {
		slog.Warn("Cannot hand a publisher_acl user their key", "error", err)
	}
	return secret, nil
}

func (u *localUsers) grants(name string) eauth.ACL {
	return eauth.GrantsFor(u.cfg.PublisherACL, func(pattern string) bool { return target.GlobOrRegexp(name, pattern) })
}

// identify returns the client that holds a key. The key alone decides what it
// may do; only an administrator may give another user name.
func (u *localUsers) identify(secret, claimed string) (client, bool) {
	for _, key := range u.keys {
		if u.cfg.InCluster() { // another master may have written the file since
			key.secret = cmp.Or(privateKey(u.keyPath(key.name), key.uid), key.secret)
		}
		if !eauth.SameSecret(secret, key.secret) {
			continue
		}
		if !key.admin {
			return client{name: key.name, acl: u.grants(key.name)}, true
		}
		if invoker, sudo := strings.CutPrefix(claimed, "sudo_"); sudo && u.cfg.SudoACL && u.cfg.PublisherACL.Len() > 0 {
			return client{name: claimed, acl: u.grants(invoker)}, true
		}
		if claimed == "" {
			claimed = key.name
		}
		return client{name: claimed, unlimited: true}, true
	}
	return client{}, false
}

// admitOtherUsers lets the users that have grants pass through the folders of their keys and of the event sockets.
// Salt's packages make those with mode 0750.
func admitOtherUsers(cfg *config.Master) {
	if cfg.PublisherACL.Len() == 0 && cfg.ExternalAuth.Len() == 0 {
		return
	}
	for _, dir := range []string{cfg.CacheDir, cfg.SockDir} {
		info, err := os.Stat(dir)
		if err == nil && info.Mode()&0o001 == 0 {
			err = os.Chmod(dir, info.Mode()|0o001)
		}
		if err != nil {
			slog.Warn("Users besides the master's own cannot run commands", "error", err)
		}
	}
}
