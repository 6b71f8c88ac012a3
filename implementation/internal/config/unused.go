package config

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// masterOptions lists the options that have an effect in a master's file.
func masterOptions() []string {
	// A syndic takes its ReturnTiming from this file too.
	names := slices.Concat(Names[Master](), Names[Syndic](), Names[ReturnTiming](), Names[LDAP]())
	for _, setting := range Names[GitRemote]() {
		names = append(names, "gitfs_"+setting, "git_pillar_"+setting)
	}
	// These limit how long Salt's master keeps things that saltgo's does not keep at all.
	return append(names, "maintenance_interval", "reactor_refresh_interval", "gpg_cache", "gpg_cache_ttl", "gpg_cache_backend")
}

// The options of which saltgo has one setting only, with that setting. It is null where no value describes saltgo.
const (
	sharedFixed = `
cache: localfs
enable_gpu_grains: false
gpg_decrypt_must_succeed: true
ipv6: true
max_event_size: null
`
	masterFixed = `
git_pillar_includes: true
keys.cache_driver: localfs_key
pillar_cache_backend: disk
syndic_forward_all_events: false
worker_pools_enabled: false
`
	minionFixed = `
always_verify_signature: true
auth_safemode: true
fileserver_backend: [roots]
ipc_mode: ipc
master_tries: -1
multiprocessing: false
recon_randomize: true
state_aggregate: false
timeout: null
unique_jid: false
`
)

// Unimplemented names the options that the files set and that have no effect.
func (m *Master) Unimplemented() []string {
	return slices.DeleteFunc(unused(m.Given, masterDefaults, masterOptions(), masterFixed), func(name string) bool {
		profile, _ := m.Given.At(name).(*value.Map)
		return profile != nil && profile.Has("driver") || strings.HasPrefix(name, "returner.") || strings.HasPrefix(name, "queue.pgjsonb.") // what sdb, returners and queues read
	})
}

// Unimplemented names the options of Salt's that the files set and that have no effect.
// Any other key may be meant for config.get.
func (m *Minion) Unimplemented() []string {
	typed := append(Names[Minion](), Names[Syndic]()...)
	return slices.DeleteFunc(unused(m.Given, minionDefaults, typed, minionFixed), func(name string) bool {
		return !lists(saltOptionsOn, name) && !lists(saltOptionsOff, name)
	})
}

// WarnOfUnimplemented logs the one line by which every daemon and salt-call name such options.
func WarnOfUnimplemented(names []string) {
	if len(names) > 0 {
		slog.Warn("These options are not implemented by saltgo and have no effect: " + strings.Join(names, ", "))
	}
}

func unused(given *value.Map, defaults []byte, typed []string, fixed string) (names []string) {
	defaulted, _ := Overlay(defaults, nil)
	only, _ := Overlay([]byte(sharedFixed+fixed), nil)
	for key, setting := range given.All() {
		name := pyval.Str(key)
		var heeded bool
		if only.Has(name) {
			heeded = pyval.Equal(setting, only.At(name))
		} else {
			heeded = slices.Contains(typed, name) || defaulted.Has(name) || !pyval.Truthy(setting) && lists(saltOptionsOff, name)
		}
		if !heeded {
			names = append(names, name)
		}
	}
	return names
}

func lists(names, name string) bool {
	for listed := range strings.FieldsSeq(names) {
		if listed == name {
			return true
		}
	}
	return false
}
