package config

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// The options that are implemented but have no entry in the files of defaults.
const (
	sharedOptions = `conf_file include daemon utils_dirs engines_dirs states_dirs ipc_write_buffer
	log_fmt_console log_fmt_logfile log_datefmt log_datefmt_console log_datefmt_logfile
	color force_color strip_colors output output_indent nested_indent output_file output_file_append
	state_output_pct state_tabular state_queue global_state_conditions disabled_requisites lock_saltenv
	allow_undefined renderer_whitelist renderer_blacklist extmod_whitelist extmod_blacklist
	exclude_ext_pillar on_demand_ext_pillar pillarenv_from_saltenv pillar_raise_on_missing
	disable_modules whitelist_modules disable_states disable_returners disable_beacons disable_engines disable_grains
	cmd_blacklist_glob cmd_whitelist_glob
	syndic_master syndic_master_port syndic_finger syndic_failover syndic_retries syndic_mode syndic_event_forward_timeout`

	masterOptions = `id master_id sharedsecret mine_get keep_jobs whens grains enable_fqdns_grains
	autosign_file autoreject_file autosign_grains_dir token_dir syndic_dir
	rest_cherrypy rest_tornado rest_timeout api_logfile api_pidfile token_file
	request_channel_timeout return_retry_timer return_retry_timer_max return_retry_tries
	gitfs_root gitfs_mountpoint gitfs_fallback gitfs_user gitfs_password gitfs_insecure_auth gitfs_privkey
	gitfs_pubkey gitfs_passphrase gitfs_ssl_verify gitfs_saltenv gitfs_saltenv_whitelist gitfs_saltenv_blacklist
	gitfs_ref_types gitfs_disable_saltenv_mapping
	git_pillar_mountpoint git_pillar_ref_types git_pillar_branch git_pillar_env git_pillar_root
	git_pillar_fallback git_pillar_user git_pillar_password git_pillar_insecure_auth git_pillar_privkey
	git_pillar_pubkey git_pillar_passphrase git_pillar_ssl_verify`

	minionOptions = `environment append_domain append_minionid_config_dirs open_mode autosign_grains random_reauth_delay
	return nodegroups fileserver_list_cache_time pass_to_ext_pillars ext_pillar ext_pillar_first pillar_safe_render_error
	jinja_env jinja_sls_env jinja_lstrip_blocks jinja_trim_blocks`
)

// masterCacheLifetimes limit how long Salt's master keeps things that saltgo's does not keep at all.
const masterCacheLifetimes = "maintenance_interval reactor_refresh_interval"

// The options of which saltgo has one setting only, with that setting. It is null where no value describes saltgo.
const (
	sharedFixed = `
cache: localfs
enable_gpu_grains: false
ipv6: true
max_event_size: null
`
	masterFixed = `
git_pillar_includes: true
keys.cache_driver: localfs_key
master_job_cache: local_cache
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
	return unused(m.Given, masterDefaults, masterOptions+" "+masterCacheLifetimes, masterFixed)
}

// Unimplemented names the options of Salt's that the files set and that have no effect.
// Any other key may be meant for config.get.
func (m *Minion) Unimplemented() []string {
	return slices.DeleteFunc(unused(m.Given, minionDefaults, minionOptions, minionFixed), func(name string) bool {
		return !lists(saltOptionsOn, name) && !lists(saltOptionsOff, name)
	})
}

// WarnOfUnimplemented logs the one line by which every daemon and salt-call name such options.
func WarnOfUnimplemented(names []string) {
	if len(names) > 0 {
		slog.Warn("These options are not implemented by saltgo and have no effect: " + strings.Join(names, ", "))
	}
}

func unused(given *value.Map, defaults []byte, optional, fixed string) (names []string) {
	implemented, _ := Overlay(defaults, nil)
	only, _ := Overlay([]byte(sharedFixed+fixed), nil)
	for key, setting := range given.All() {
		name := pyval.Str(key)
		var heeded bool
		if only.Has(name) {
			heeded = pyval.Equal(setting, only.At(name))
		} else {
			heeded = implemented.Has(name) || lists(sharedOptions, name) || lists(optional, name) ||
				!pyval.Truthy(setting) && lists(saltOptionsOff, name)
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
