package fsops

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/value"
)

// Mode is a mode argument: four octal digits, [KeepMode], or empty for none.
type Mode string

// KeepMode asks for the mode of the source file.
const KeepMode Mode = "keep"

// ModeOf formats permission bits.
func ModeOf(bits uint32) Mode { return Mode(fmt.Sprintf("%04o", bits&0o7777)) }

// Bind implements function.Binder. As in Salt, the number 644 means octal 0644.
func (m *Mode) Bind(v any) error {
	text := strings.ToLower(strings.Trim(pyval.Str(v), `"'`))
	if v == nil || text == "" {
		*m = ""
		return nil
	}
	if Mode(text) == KeepMode {
		*m = KeepMode
		return nil
	}
	bits, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 12)
	if err != nil {
		return fmt.Errorf("%s is not an octal mode", pyval.Repr(v))
	}
	*m = ModeOf(uint32(bits))
	return nil
}

func (m Mode) bits() (uint32, bool) {
	bits, err := strconv.ParseUint(string(m), 8, 12)
	return uint32(bits), err == nil
}

// Searchable returns the mode for the directories above a file with mode m.
func (m Mode) Searchable() Mode {
	bits, ok := m.bits()
	if !ok {
		return ""
	}
	for _, shift := range []int{0, 3, 6} {
		if bits>>shift&7 != 0 {
			bits |= 1 << shift
		}
	}
	return ModeOf(bits & 0o777)
}

// Owner is the user and group arguments of a function: each a name, a number or nil.
type Owner struct {
	User  any `arg:"user"`
	Group any `arg:"group"`
}

// With adds a mode.
func (o Owner) With(mode Mode) Perms { return Perms{o, mode} }

// Check reports a user or group that does not exist.
func (o Owner) Check() error {
	_, _, err := o.IDs()
	return err
}

// IDs looks the owner up. A part that is not set is -1.
func (o Owner) IDs() (uid, gid int, err error) {
	problem := ""
	uid, ok := UID(o.User)
	if !ok {
		problem = fmt.Sprintf("User %s is not available ", pyval.Str(o.User))
	}
	if gid, ok = GID(o.Group); !ok {
		problem += fmt.Sprintf("Group %s is not available", pyval.Str(o.Group))
	}
	if problem != "" {
		err = fmt.Errorf("%s", problem)
	}
	return uid, gid, err
}

// UID returns the number of a user given by name or number, or -1 for none.
func UID(user any) (int, bool) {
	return resolveID(user, func(name string) (int, bool) {
		account, ok := accounts.UserNamed(name)
		return account.UID, ok
	})
}

// GID returns the number of a group given by name or number, or -1 for none.
func GID(group any) (int, bool) {
	return resolveID(group, func(name string) (int, bool) {
		account, ok := accounts.GroupNamed(name)
		return account.GID, ok
	})
}

func resolveID(given any, lookup func(name string) (int, bool)) (int, bool) {
	if id, ok := given.(int64); ok {
		return int(id), true
	}
	if !pyval.Truthy(given) {
		return -1, true
	}
	if id, ok := lookup(pyval.Str(given)); ok {
		return id, true
	}
	return -1, false
}

// UserName returns a user's name, or its number if it has none.
func UserName(uid int) any {
	if user, ok := accounts.UserWithID(uid); ok {
		return user.Name
	}
	return int64(uid)
}

// GroupName returns a group's name, or its number if it has none.
func GroupName(gid int) any {
	if group, ok := accounts.GroupWithID(gid); ok {
		return group.Name
	}
	return int64(gid)
}

// Perms is what is asked of a file. The parts that are not set stay as they are.
type Perms struct {
	Owner
	Mode Mode
}

// Meta is the owner and mode that a file has.
type Meta struct {
	UID, GID int
	Mode     Mode
	Link     bool
}

// MetaOf reads the owner and mode from a file's information.
func MetaOf(info fs.FileInfo) Meta {
	stat := info.Sys().(*syscall.Stat_t)
	return Meta{UID: int(stat.Uid), GID: int(stat.Gid), Mode: ModeOf(stat.Mode), Link: info.Mode()&fs.ModeSymlink != 0}
}

// Stat returns the owner and mode of path, or of what it links to if follow is set and that exists.
func Stat(path string, follow bool) (Meta, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Meta{}, err
	}
	if follow && info.Mode()&fs.ModeSymlink != 0 {
		if target, err := os.Stat(path); err == nil {
			info = target
		}
	}
	return MetaOf(info), nil
}

// Fresh returns the owner that a new file at path would have, with the given mode.
func Fresh(path string, mode Mode) Meta {
	meta := Meta{UID: os.Geteuid(), GID: os.Getegid(), Mode: mode}
	if dir, err := os.Stat(filepath.Dir(path)); err == nil && dir.Mode()&fs.ModeSetgid != 0 {
		meta.GID = MetaOf(dir).GID
	}
	return meta
}

// Perms asks for exactly this owner and mode.
func (m Meta) Perms() Perms { return Perms{Owner{int64(m.UID), int64(m.GID)}, m.Mode} }

// Diff returns the user, group and mode that a file lacks, under those keys. Links have no mode.
func (p Perms) Diff(current Meta) *value.Map {
	changes := value.NewMap()
	if uid, known := UID(p.User); !known || uid >= 0 && uid != current.UID {
		changes.Set("user", p.User)
	}
	if gid, known := GID(p.Group); !known || gid >= 0 && gid != current.GID {
		changes.Set("group", p.Group)
	}
	if _, set := p.Mode.bits(); set && !current.Link && p.Mode != current.Mode {
		changes.Set("mode", string(p.Mode))
	}
	return changes
}

// Apply gives path the permissions, and returns what that changed.
func (p Perms) Apply(path string, follow bool) (*value.Map, error) {
	current, err := Stat(path, follow)
	if err != nil {
		return nil, err
	}
	changes := p.Diff(current)
	if changes.Len() == 0 {
		return changes, nil
	}
	if changes.Has("user") || changes.Has("group") {
		uid, gid, err := p.IDs()
		if err != nil {
			return nil, err
		}
		if current.Link {
			return changes, os.Lchown(path, uid, gid)
		}
		if err := os.Chown(path, uid, gid); err != nil {
			return nil, err
		}
	}
	// Also after a change of owner alone, which clears the set-id bits.
	bits, set := p.Mode.bits()
	if !set {
		bits, _ = current.Mode.bits()
	}
	if err := syscall.Chmod(path, bits); err != nil {
		return nil, &fs.PathError{Op: "chmod", Path: path, Err: err}
	}
	return changes, nil
}
