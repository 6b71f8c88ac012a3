package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// firstID is above those that Debian and Red Hat hand out, and within what a rootless engine maps.
const firstID = 61000

// Account is a user with a group of the same name. Home is below the host's root.
type Account struct {
	Home   string
	Groups []string
}

// AddAccounts writes them into /etc, which must be the host's own. They replace any of the same names.
func (a *Agent) AddAccounts(accounts map[string]Account, _ *None) error {
	for dir := filepath.Dir(a.root); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
			return fmt.Errorf("the site's accounts cannot enter %s, which is private; set TMPDIR to a folder such as /tmp", dir)
		}
	}
	var users, groups []string
	names := slices.Sorted(maps.Keys(accounts))
	for i, name := range names {
		members := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !slices.Contains(accounts[other].Groups, name) })
		users = append(users, fmt.Sprintf("%s:*:%d:%[2]d::%s:/bin/sh\n", name, firstID+i, filepath.Join(a.root, accounts[name].Home)))
		groups = append(groups, fmt.Sprintf("%s:*:%d:%s\n", name, firstID+i, strings.Join(members, ",")))
	}
	return errors.Join(replaceEntries("/etc/passwd", names, users), replaceEntries("/etc/group", names, groups), os.Chmod(a.root, 0o755))
}

func replaceEntries(path string, names, entries []string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(text)) {
		if name, _, _ := strings.Cut(line, ":"); !slices.Contains(names, name) {
			entries = append(entries, line)
		}
	}
	return os.WriteFile(path, []byte(strings.Join(entries, "")), 0o644)
}

// Gift is some folders below the host's root, for an account.
type Gift struct {
	User    string
	Folders []string
}

// Give makes the folders if need be, and hands them over with all that is in them.
func (a *Agent) Give(gift Gift, _ *None) error {
	owner, _, err := logIn(gift.User)
	if err != nil {
		return err
	}
	for _, folder := range gift.Folders {
		folder = filepath.Join(a.root, folder)
		err = errors.Join(err, os.MkdirAll(folder, 0o755), walk(folder, func(path string, _ fs.DirEntry) error {
			return os.Lchown(path, int(owner.Uid), int(owner.Gid))
		}))
	}
	return err
}

// ReadyForSSHD makes what root's sshd needs to give up its privileges, and lifts any lock on root's account. The files
// outside the host's folder must be its own.
func (a *Agent) ReadyForSSHD(_ None, _ *None) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return errors.Join(a.AddAccounts(map[string]Account{"sshd": {}}, nil), os.MkdirAll("/run/sshd", 0o755), os.WriteFile("/etc/shadow", []byte("root:*:1::::::\n"), 0o600))
}

// logIn gives the ids and the variables of an account, or nothing for "".
func logIn(name string) (*syscall.Credential, []string, error) {
	if name == "" {
		return nil, nil, nil
	}
	account, err := user.Lookup(name)
	if err != nil {
		return nil, nil, err
	}
	number := func(text string) uint32 {
		n, _ := strconv.ParseUint(text, 10, 32) // On Linux an id is a number.
		return uint32(n)
	}
	credential := &syscall.Credential{Uid: number(account.Uid), Gid: number(account.Gid)}
	groups, err := account.GroupIds()
	for _, group := range groups {
		credential.Groups = append(credential.Groups, number(group))
	}
	return credential, []string{"HOME=" + account.HomeDir, "USER=" + name, "LOGNAME=" + name}, err
}

// AddAccounts makes accounts.
func (c *Client) AddAccounts(ctx context.Context, accounts map[string]Account) error {
	return do(ctx, c, "AddAccounts", accounts)
}

// ReadyForSSHD prepares the host for one.
func (c *Client) ReadyForSSHD(ctx context.Context) error { return do(ctx, c, "ReadyForSSHD", false) }

// Give hands folders to an account.
func (c *Client) Give(ctx context.Context, gift Gift) error { return do(ctx, c, "Give", gift) }
