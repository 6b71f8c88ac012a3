// Package grains collects the facts that a minion reports about itself, under Salt's names.
// It reads only files and the kernel, so that salt-call starts in milliseconds.
package grains

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/release"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

// collection gathers grains from Go values.
type collection struct{ *value.Map }

func (c collection) set(name string, v any) { c.Set(name, value.From(v)) }

// Core detects the built-in grains.
func Core(ctx context.Context, cfg *config.Minion) *value.Map {
	grains := collection{value.NewMap()}
	grains.addMinion(cfg)
	grains.addNames(ctx, cfg.EnableFQDNsGrains)
	grains.addNetwork()
	grains.addKernel()
	grains.addDistribution(readOSRelease(), hostinfo.Text("/etc/debian_version"))
	grains.addHardware()
	grains.addVirtual()
	grains.addPython(ctx, cfg.CacheDir)
	// disable_grains goes by the files that hold them in Salt.
	byFile := map[string]string{"disks": "disks ssds", "minion_process": "pid uid gid username groupname"}
	for _, file := range cfg.DisableGrains {
		for name := range strings.FieldsSeq(byFile[file]) {
			grains.Delete(name)
		}
	}
	return grains.Map
}

// Combine lays over the core grains, in rising precedence, those of extensions, the grains file and the
// configuration. It changes and returns core.
func Combine(cfg *config.Minion, core *value.Map, extensions []*value.Map) (*value.Map, error) {
	saved, err := ReadFile(cfg)
	overlay := func(layer *value.Map) {
		if cfg.GrainsDeepMerge {
			pyval.Update(core, layer.Clone(), false)
			return
		}
		for name, v := range layer.All() {
			core.Set(name, v)
		}
	}
	for _, layer := range append(slices.Clip(extensions), saved) {
		overlay(layer)
	}
	for _, name := range core.Keys() {
		if slices.ContainsFunc(cfg.GrainsBlacklist, func(pattern string) bool { return pyval.Fnmatch(pyval.Str(name), pattern) }) {
			core.Delete(name)
		}
	}
	overlay(cfg.Grains)
	return core, err
}

func filePath(cfg *config.Minion) string { return filepath.Join(filepath.Dir(cfg.ConfFile), "grains") }

// ReadFile reads the grains file beside the configuration file. It returns a map even with an error.
func ReadFile(cfg *config.Minion) (*value.Map, error) {
	data, err := os.ReadFile(filePath(cfg))
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewMap(), nil
	}
	var document any
	if err == nil {
		document, err = yamldoc.LoadLastWins(data, filePath(cfg))
	}
	if saved, ok := document.(*value.Map); ok {
		return saved, nil
	}
	if document != nil {
		err = fmt.Errorf("%s must hold a mapping", filePath(cfg))
	}
	if err != nil {
		err = fmt.Errorf("Unable to read existing grains file: %w", err)
	}
	return value.NewMap(), err
}

// WriteFile replaces the grains file, keeping its mode.
func WriteFile(cfg *config.Minion, saved *value.Map) error {
	path, mode := filePath(cfg), fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return atomicfile.Write(path, []byte(yamldoc.Dump(saved, yamldoc.DumpOptions{SortKeys: true})), mode)
}

func (c collection) addMinion(cfg *config.Minion) {
	digest := sha256.Sum256([]byte(cfg.ID))
	c.set("id", cfg.ID)
	c.set("server_id", int64(binary.BigEndian.Uint32(digest[len(digest)-4:])&(1<<31-1)))
	c.set("master", cfg.Opts.At("master")) // as written: text or a list
	c.set("saltversion", release.SaltVersion)
	c.set("saltversioninfo", versionParts(release.SaltVersion))
	c.set("saltgoversion", release.Saltgo())
	c.set("machine_id", hostinfo.Text("/etc/machine-id"))

	cwd, _ := os.Getwd()
	c.set("cwd", cwd)
	c.set("path", os.Getenv("PATH"))
	c.set("systempath", strings.Split(os.Getenv("PATH"), ":"))
	c.set("shell", Shell())
	c.set("pid", os.Getpid())
	c.set("uid", os.Geteuid())
	c.set("gid", os.Getegid())
	if account, err := user.LookupId(strconv.Itoa(os.Geteuid())); err == nil {
		c.set("username", account.Username)
	}
	if group, err := user.LookupGroupId(strconv.Itoa(os.Getegid())); err == nil {
		c.set("groupname", group.Name)
	}
	c.addLocale()
}

// Shell returns the shell that commands run in unless they name another.
func Shell() string {
	if shell := os.Getenv("SHELL"); shell != "" {
		return shell
	}
	return "/bin/sh"
}

// versionParts splits a version at its dots, making numbers of the parts that are.
func versionParts(version string) []any {
	var parts []any
	for part := range strings.SplitSeq(version, ".") {
		if n, err := strconv.ParseInt(part, 10, 64); err == nil {
			parts = append(parts, n)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}
