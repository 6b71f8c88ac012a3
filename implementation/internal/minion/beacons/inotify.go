package beacons

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/value"
)

// inotifyBuffer holds what one poll reports; the rest waits in the kernel for the next.
const inotifyBuffer = 64 << 10

// maskNames holds the name of each inotify bit, from bit 0. Users choose among them and events carry
// them, which is why this beacon uses the system calls rather than fsnotify's five portable operations.
var maskNames = [...]string{
	"access", "modify", "attrib", "close_write", "close_nowrite", "open", "moved_from", "moved_to", "create",
	"delete", "delete_self", "move_self", 13: "unmount", "q_overflow", "ignored", 24: "onlydir", "dont_follow",
	"excl_unlink", 30: "isdir", "oneshot",
}

// A watchRule is one entry under files.
type watchRule struct {
	Masks   []string `salt:"mask"`
	Recurse bool     `salt:"recurse"`
	AutoAdd bool     `salt:"auto_add"`
	Exclude []any    `salt:"exclude"`

	path     string
	mask     uint32
	excludes []func(path string) bool
}

type watched struct {
	path string
	rule *watchRule
}

type inotify struct {
	rules    []*watchRule
	coalesce bool

	fd      int
	watches map[int]watched // nil while closed
}

func openInotify(_ Host, d definition) (beacon, error) {
	b := &inotify{coalesce: pyval.Truthy(d.own.At("coalesce"))}
	for path, written := range d.section("files").All() {
		if path == "coalesce" {
			continue
		}
		rule, err := parseWatchRule(pyval.Str(path), written)
		if err != nil {
			return nil, fmt.Errorf("Configuration for inotify beacon, %v: %w", path, err)
		}
		b.rules = append(b.rules, rule)
	}
	if len(b.rules) == 0 {
		return nil, errors.New("Configuration for inotify beacon must include files.")
	}
	return b, nil
}

func parseWatchRule(path string, written any) (*watchRule, error) {
	rule := &watchRule{path: filepath.Clean(path), Masks: []string{"create", "delete", "modify"}}
	if options, ok := written.(*value.Map); ok {
		if err := config.Decode(options, rule); err != nil {
			return nil, err
		}
	}
	for _, name := range rule.Masks {
		bit := slices.Index(maskNames[:], name)
		if bit < 0 || name == "" {
			return nil, fmt.Errorf("invalid mask option %s", name)
		}
		rule.mask |= 1 << bit
	}
	for _, item := range rule.Exclude {
		text, isRegexp := pyval.Str(item), false
		if entry, ok := item.(*value.Map); ok && entry.Len() == 1 {
			key := entry.Keys()[0]
			flag, _ := pyval.Step(entry.At(key), "regex")
			text, isRegexp = pyval.Str(key), pyval.Truthy(flag)
		}
		excludes := func(path string) bool { return strings.HasPrefix(path, text) || pyval.Fnmatch(path, text) }
		if isRegexp {
			pattern, err := pyval.Regexp(text, 0)
			if err != nil {
				return nil, err
			}
			excludes = func(path string) bool {
				match, _ := pattern.Search(path)
				return match != nil
			}
		}
		rule.excludes = append(rule.excludes, excludes)
	}
	return rule, nil
}

func (r *watchRule) excluded(path string) bool {
	return slices.ContainsFunc(r.excludes, func(excludes func(string) bool) bool { return excludes(path) })
}

func (b *inotify) poll(context.Context) ([]*value.Map, error) {
	if b.watches == nil {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return nil, fmt.Errorf("inotify: %w", err)
		}
		b.fd, b.watches = fd, map[int]watched{}
	}
	found := b.read()

	// A path may have appeared, or been replaced, since the last poll.
	current := map[string]bool{}
	for _, w := range b.watches {
		current[w.path] = true
	}
	for _, rule := range b.rules {
		if !current[rule.path] {
			b.watch(rule.path, rule)
		}
	}
	return found, nil
}

func (b *inotify) watch(root string, rule *watchRule) {
	add := func(path string) {
		mask := rule.mask
		if rule.AutoAdd {
			mask |= unix.IN_CREATE | unix.IN_MOVED_TO
		}
		if id, err := unix.InotifyAddWatch(b.fd, path, mask); err == nil {
			b.watches[id] = watched{path, rule}
		} else if !errors.Is(err, fs.ErrNotExist) {
			slog.Warn("The inotify beacon cannot watch a path", "path", path, "error", err)
		}
	}
	add(root)
	if !rule.Recurse {
		return
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root {
			if rule.excluded(path) {
				return fs.SkipDir
			}
			add(path)
		}
		return nil
	})
}

func (b *inotify) read() (found []*value.Map) {
	buffer := make([]byte, inotifyBuffer)
	n, _ := unix.Read(b.fd, buffer)
	reported := map[[2]string]bool{}
	for rest := buffer[:max(n, 0)]; len(rest) >= unix.SizeofInotifyEvent; {
		id, mask := int(int32(binary.NativeEndian.Uint32(rest))), binary.NativeEndian.Uint32(rest[4:])
		end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[12:]))
		name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])
		rest = rest[end:]

		if mask&unix.IN_Q_OVERFLOW != 0 {
			slog.Warn("The inotify beacon missed changes: the kernel's queue was full")
		}
		w, known := b.watches[id]
		path := filepath.Join(w.path, name)
		if !known || w.rule.excluded(path) {
			continue
		}
		if mask&unix.IN_IGNORED != 0 {
			delete(b.watches, id)
		} else if w.rule.AutoAdd && mask&unix.IN_ISDIR != 0 && mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0 {
			b.watch(path, w.rule)
		}
		// IN_IGNORED is reported unasked, as in Salt: it is all that shows when an editor replaces a file.
		change := describeMask(mask)
		if mask&(w.rule.mask|unix.IN_IGNORED) != 0 && (!b.coalesce || !reported[[2]string{path, change}]) {
			reported[[2]string{path, change}] = true
			found = append(found, value.NewMap("tag", w.path, "path", path, "change", change))
		}
	}
	return found
}

func describeMask(mask uint32) string {
	var names []string
	for bit, name := range maskNames {
		if mask&(1<<bit) != 0 {
			names = append(names, "IN_"+strings.ToUpper(name))
		}
	}
	return strings.Join(names, "|")
}

func (b *inotify) close(context.Context) {
	if b.watches != nil {
		unix.Close(b.fd)
		b.watches = nil
	}
}
