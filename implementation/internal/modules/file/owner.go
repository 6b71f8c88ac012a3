package file

import (
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
)

func owning() []*execution.Func {
	return []*execution.Func{
		ofStats("file.get_mode", "Return a path's mode.", func(d description) any { return d.Mode }),
		ofStats("file.get_user", "Return the name of a path's owner.", func(d description) any { return d.User }),
		ofStats("file.get_group", "Return the name of a path's group.", func(d description) any { return d.Group }),
		ofStats("file.get_uid", "Return the number of a path's owner.", func(d description) any { return d.UID }),
		ofStats("file.get_gid", "Return the number of a path's group.", func(d description) any { return d.GID }),
		local("file.set_mode", "Set a path's mode, and return it.", setMode),
		local("file.chown", "Set a path's owner and group.", func(a chownArgs) (any, error) { return a.apply(true) }),
		local("file.lchown", "Set the owner and group of a link itself.", func(a chownArgs) (any, error) { return a.apply(false) }),
		local("file.chgrp", "Set a path's group.", func(a struct {
			pathArgs
			Group any `arg:"group,required"`
		}) (any, error) {
			return chownArgs{pathArgs: a.pathArgs, Group: a.Group}.apply(true)
		}),
		local("file.user_to_uid", "Return a user's number, or '' if there is no such user.", func(a struct {
			User any `arg:"user,required"`
		}) (any, error) {
			return orEmpty(fsops.UID(a.User)), nil
		}),
		local("file.group_to_gid", "Return a group's number, or '' if there is no such group.", func(a struct {
			Group any `arg:"group,required"`
		}) (any, error) {
			return orEmpty(fsops.GID(a.Group)), nil
		}),
		local("file.uid_to_user", "Return a user's name, or its number if it has none.", func(a struct {
			UID int `arg:"uid,required"`
		}) (any, error) {
			return fsops.UserName(a.UID), nil
		}),
		local("file.gid_to_group", "Return a group's name, or its number if it has none.", func(a struct {
			GID int `arg:"gid,required"`
		}) (any, error) {
			return fsops.GroupName(a.GID), nil
		}),
	}
}

func ofStats(name, doc string, pick func(description) any) *execution.Func {
	return local(name, doc, func(a struct {
		pathArgs
		FollowLinks bool `arg:"follow_symlinks" default:"true"`
	}) (any, error) {
		described, err := stats(statsArgs{pathArgs: a.pathArgs, FollowLinks: a.FollowLinks})
		return pick(described), err
	})
}

func orEmpty(id int, known bool) any {
	if !known || id < 0 {
		return ""
	}
	return id
}

func setMode(a struct {
	pathArgs
	Mode fsops.Mode `arg:"mode,required"`
}) (string, error) {
	if !fsops.Exists(a.path()) {
		return "", fmt.Errorf("%s: File not found", a.Path)
	}
	_, err := fsops.Perms{Mode: a.Mode}.Apply(a.path(), true)
	return string(a.Mode), err
}

type chownArgs struct {
	pathArgs
	User  any `arg:"user,required"`
	Group any `arg:"group,required"`
}

// apply answers None, or as Salt does a text that says what does not exist.
func (a chownArgs) apply(follow bool) (any, error) {
	problems := ""
	if _, known := fsops.UID(a.User); !known {
		problems += "User does not exist\n"
	}
	if _, known := fsops.GID(a.Group); !known {
		problems += "Group does not exist\n"
	}
	if !fsops.Occupied(a.path()) {
		problems += "File not found"
	}
	if problems != "" {
		return problems, nil
	}
	_, err := fsops.Owner{User: a.User, Group: a.Group}.With("").Apply(a.path(), follow)
	return nil, err
}
