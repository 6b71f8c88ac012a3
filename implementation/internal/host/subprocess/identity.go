package subprocess

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// lookupTimeout bounds a directory service's answer.
const lookupTimeout = 30 * time.Second

// credential returns who the command runs as, or nil if that is who we are.
func (c Command) credential(ctx context.Context) (*syscall.Credential, error) {
	wanted := syscall.Credential{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid()), NoSetGroups: true}
	if c.User != "" {
		uid, groups := askID(ctx, "-u", c.User), askID(ctx, "-G", c.User)
		if len(uid) == 0 || len(groups) == 0 {
			return nil, fmt.Errorf("User '%s' is not available", c.User)
		}
		wanted = syscall.Credential{Uid: uid[0], Gid: groups[0], Groups: groups}
	}
	if c.GID != nil {
		wanted.Gid = uint32(*c.GID)
	}
	// Staying who we are needs no privilege, unless we ask the kernel for it.
	if int(wanted.Uid) == os.Geteuid() && int(wanted.Gid) == os.Getegid() {
		return nil, nil
	}
	return &wanted, nil
}

// askID runs id, which unlike a static binary knows every name service, LDAP included.
func askID(ctx context.Context, flag, user string) (ids []uint32) {
	answer, _ := Run(ctx, Command{Argv: []string{"id", flag, "--", user}, Timeout: lookupTimeout})
	for field := range strings.FieldsSeq(string(answer.Stdout)) {
		if id, err := strconv.ParseUint(field, 10, 32); err == nil {
			ids = append(ids, uint32(id))
		}
	}
	return ids
}
