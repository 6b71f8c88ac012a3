package subprocess

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// assumeIdentity arranges for cmd to run as the command's user and group.
func (c Command) assumeIdentity(cmd *exec.Cmd) error {
	if c.User == "" && c.Group == "" {
		return nil
	}
	identity := syscall.Credential{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid()), NoSetGroups: true}
	current := identity
	if c.User != "" {
		account, err := user.Lookup(c.User)
		if err != nil {
			return fmt.Errorf("User '%s' is not available", c.User)
		}
		identity = syscall.Credential{Uid: numericID(account.Uid), Gid: numericID(account.Gid)}
		groups, _ := account.GroupIds() // without a group file there is only the primary group
		for _, group := range groups {
			identity.Groups = append(identity.Groups, numericID(group))
		}
		if !c.CleanEnv {
			cmd.Env = append(cmd.Env, "HOME="+account.HomeDir, "USER="+c.User, "LOGNAME="+c.User, "PATH="+systemPath)
		}
	}
	if c.Group != "" {
		group, err := user.LookupGroup(c.Group)
		if err != nil {
			return fmt.Errorf("Group '%s' is not available", c.Group)
		}
		identity.Gid = numericID(group.Gid)
	}
	// Staying who we are needs no privilege, unless we ask the kernel for it.
	if identity.Uid != current.Uid || identity.Gid != current.Gid {
		cmd.SysProcAttr.Credential = &identity
	}
	return nil
}

// numericID reads an id from the account files. A malformed one becomes -1, which the kernel refuses.
func numericID(text string) uint32 {
	id, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return ^uint32(0)
	}
	return uint32(id)
}
