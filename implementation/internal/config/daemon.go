package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

// Daemon holds the options that the master and the minion have in common.
type Daemon struct {
	Logging
	Output
	Files
	Pillar
	Restrictions
	JobOptions

	// Opts holds every option, implemented or not, over the defaults. It is for templates and extensions.
	Opts *value.Map
	// Given holds only the options that the files and the command line set.
	Given *value.Map

	ID               string `salt:"id"`
	ConfFile         string `salt:"conf_file"`
	RootDir          string `salt:"root_dir"`
	PKIDir           string `salt:"pki_dir"`
	CacheDir         string `salt:"cachedir"`
	SockDir          string `salt:"sock_dir"`
	ExtensionModules string `salt:"extension_modules"`
	PIDFile          string `salt:"pidfile,orFalse"`
	User             string `salt:"user"`
	// Detach runs a daemon in the background, as -d does.
	Detach bool `salt:"daemon"`
	// Include and DefaultInclude are patterns of further configuration files.
	Include        []string `salt:"include"`
	DefaultInclude []string `salt:"default_include"`

	ModuleDirs         []string   `salt:"module_dirs"`
	StatesDirs         []string   `salt:"states_dirs"`
	EnginesDirs        []string   `salt:"engines_dirs"`
	UtilsDirs          []string   `salt:"utils_dirs"`
	ExtensionWhitelist *value.Map `salt:"extmod_whitelist"`
	ExtensionBlacklist *value.Map `salt:"extmod_blacklist"`
	Engines            Engines    `salt:"engines"`

	Grains            *value.Map `salt:"grains"`
	EnableFQDNsGrains bool       `salt:"enable_fqdns_grains"`

	Transport    string `salt:"transport"`
	PublishPort  int    `salt:"publish_port"`
	ZMQFiltering bool   `salt:"zmq_filtering"`
	IPv6         bool   `salt:"ipv6"`
	// SSL is False or a mapping, which package transport reads.
	SSL      any    `salt:"ssl"`
	OpenMode bool   `salt:"open_mode"`
	FIPSMode bool   `salt:"fips_mode"`
	KeySize  int    `salt:"keysize"`
	HashType string `salt:"hash_type"`
	// IPCWriteBuffer is the bytes that may wait for one listener to the event bus, or 0 for the bus's own limit.
	IPCWriteBuffer int `salt:"ipc_write_buffer"`
	// IPCFraming is an eventbus.Framing.
	IPCFraming string `salt:"ipc_framing"`
}

// Files holds the options of a file server, which a masterless minion has too.
type Files struct {
	FileRoots       Roots    `salt:"file_roots"`
	FileIgnoreRegex []string `salt:"file_ignore_regex"`
	FileIgnoreGlob  []string `salt:"file_ignore_glob"`
	FollowSymlinks  bool     `salt:"fileserver_followsymlinks"`
	IgnoreSymlinks  bool     `salt:"fileserver_ignoresymlinks"`
	// SymlinkRoots names folders outside FileRoots that symlinks may lead into.
	SymlinkRoots   []string      `salt:"fileserver_symlink_roots"`
	FileListMaxAge time.Duration `salt:"fileserver_list_cache_time"`
}

// Validate reports every shared option whose value cannot work.
func (d *Daemon) Validate() error {
	d.HashType = strings.ToLower(d.HashType)
	return errors.Join(
		oneOf("transport", d.Transport, "zeromq", "tcp", "ws"),
		oneOf("ipc_framing", cmp.Or(d.IPCFraming, "auto"), "auto", "plain", "prefixed"),
		oneOf("hash_type", d.HashType, "md5", "sha1", "sha224", "sha256", "sha384", "sha512"),
		within("publish_port", d.PublishPort, 0, 65535),
		within("ipc_write_buffer", d.IPCWriteBuffer, 0, math.MaxInt),
		within("keysize", d.KeySize, 1024, 16384),
	)
}

// settleWriteBuffer gives ipc_write_buffer: dynamic its meaning, a fortieth of the machine's memory.
func settleWriteBuffer(options *value.Map) {
	if options.At("ipc_write_buffer") == "dynamic" {
		options.Set("ipc_write_buffer", hostinfo.MemoryKiB()["MemTotal"]<<10/40)
	}
}

// CurrentUser names the user of this process, by number if it has no name.
func CurrentUser() string {
	uid := strconv.Itoa(os.Geteuid())
	if uid == "0" {
		return "root"
	}
	if account, err := user.LookupId(uid); err == nil {
		return account.Username
	}
	return uid
}

func oneOf(name, given string, allowed ...string) error {
	if slices.Contains(allowed, given) {
		return nil
	}
	return fmt.Errorf("option %s: %q is not available; use one of %s", name, given, strings.Join(allowed, ", "))
}

func within(name string, given, low, high int) error {
	if given >= low && given <= high {
		return nil
	}
	return fmt.Errorf("option %s must be from %d to %d, not %d", name, low, high, given)
}
