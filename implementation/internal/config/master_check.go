package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// optionalOptions are implemented by the master or the tools beside it, but have no default.
const optionalOptions = `id conf_file include daemon master_id sharedsecret mine_get keep_jobs
	autosign_file autoreject_file autosign_grains_dir token_dir syndic_dir utils_dirs engines_dirs
	exclude_ext_pillar on_demand_ext_pillar pillarenv_from_saltenv pillar_raise_on_missing
	renderer_whitelist renderer_blacklist color output output_indent output_file output_file_append strip_colors
	rest_cherrypy rest_tornado api_logfile api_pidfile log_fmt_console log_fmt_logfile log_datefmt
	log_datefmt_console log_datefmt_logfile force_color token_file salt_cp_chunk_size cli_summary show_jid show_timeout
	rest_timeout
	gitfs_root gitfs_mountpoint gitfs_fallback gitfs_user gitfs_password gitfs_insecure_auth gitfs_privkey
	gitfs_pubkey gitfs_passphrase gitfs_ssl_verify gitfs_saltenv gitfs_saltenv_whitelist gitfs_saltenv_blacklist
	whens git_pillar_mountpoint git_pillar_ref_types gitfs_ref_types gitfs_disable_saltenv_mapping git_pillar_branch git_pillar_env git_pillar_root
	git_pillar_fallback git_pillar_user git_pillar_password git_pillar_insecure_auth git_pillar_privkey
	git_pillar_pubkey git_pillar_passphrase git_pillar_ssl_verify`

// tuningOptions tune Salt's processes, threads, sockets and libraries, which saltgo does not have.
const tuningOptions = `worker_pools worker_pools_enabled pub_hwm zmq_backlog zmq_monitor sock_pool_size
	ipc_write_buffer ipc_so_sndbuf ipc_so_rcvbuf ipc_so_backlog salt_event_pub_hwm event_publisher_pub_hwm
	con_cache key_cache cache_sreqs verify_env maintenance_interval fileserver_interval roots_update_interval
	reactor_refresh_interval tcp_master_publish_pull tcp_master_workers enable_gpu_grains enable_fqdns_grains
	memcache_expire_seconds memcache_max_items memcache_full_cleanup gitfs_provider git_pillar_provider
	gitfs_global_lock git_pillar_global_lock memcache_debug cython_enable optimization_order`

// lack is a feature that saltgo does not have, by the option that asks for it.
type lack struct {
	option string
	// off is the setting that asks for nothing more than saltgo does; nil means any that is empty or false.
	off any
	// danger names the feature if it is not safe to go on without it.
	danger string
}

func lacks() []lack {
	return []lack{
		{option: "decrypt_pillar", danger: "decrypting pillar"},
		{option: "gpg_keydir", danger: "the gpg renderer"},
		{option: "master_tops", danger: "a source of top data"},
		{option: "eauth_acl_module", danger: "an ACL module"},
		{option: "auth.enable_expanded_auth_matching", danger: "expanded ACL matching"},
		{option: "cluster_id", danger: "a master cluster"},
		{option: "fips_mode", danger: "FIPS mode"},
		{option: "disable_runners", danger: "turning runners off"},
		{option: "disable_wheels", danger: "turning wheel modules off"},
		{option: "disable_pillars", danger: "turning pillar sources off"},
		{option: "keys.cache_driver", off: "localfs_key", danger: "another store of keys"},
		{option: "git_pillar_includes", off: true, danger: "keeping git pillar remotes from including each other"},
		{option: "master_job_cache", off: "local_cache"},
		{option: "cache", off: "localfs"},
		{option: "pillar_cache_backend", off: "disk"},
		{option: "event_return"}, {option: "master_stats"}, {option: "fileserver_events"}, {option: "keep_acl_in_token"},
		{option: "enable_ssh_minions"}, {option: "outputter_dirs"}, {option: "log_granular_levels"}, {option: "gpg_cache"},
		{option: "log_rotate_max_bytes"}, {option: "log_rotate_backup_count"},
	}
}

func (l lack) askedFor(given *value.Map) bool {
	setting, ok := given.Get(l.option)
	return ok && !pyval.Equal(setting, l.off) && (l.off != nil || pyval.Truthy(setting))
}

// Unimplemented names the options that the files set and that have no effect.
func (m *Master) Unimplemented() []string {
	defaults, _ := Overlay(masterDefaults, nil)
	known, lacking := strings.Fields(optionalOptions+" "+tuningOptions), lacks()
	var names []string
	for key := range m.Given.All() {
		name := pyval.Str(key)
		heeded := defaults.Has(name) || slices.Contains(known, name) || strings.HasSuffix(name, "_niceness") ||
			strings.HasPrefix(name, "syndic_") || strings.HasPrefix(name, "state_")
		if i := slices.IndexFunc(lacking, func(l lack) bool { return l.option == name }); i >= 0 {
			heeded = !lacking[i].askedFor(m.Given)
		}
		if !heeded {
			names = append(names, name)
		}
	}
	return names
}

// Unsafe reports the options that saltgo lacks and must not ignore, because
// that would weaken security or give minions a different pillar or highstate.
func (m *Master) Unsafe() error {
	var problems []error
	refuse := func(option, what string) {
		problems = append(problems, fmt.Errorf("option %s: %s is not available, and ignoring it is not safe", option, what))
	}
	for _, lacking := range lacks() {
		if lacking.danger != "" && lacking.askedFor(m.Given) {
			refuse(lacking.option, lacking.danger)
		}
	}
	for backend := range m.ExternalAuth.All() {
		if !slices.Contains([]any{"auto", "file", "sharedsecret"}, backend) {
			refuse("external_auth", "the back end "+pyval.Str(backend))
		}
	}
	for _, backend := range m.FileserverBackend {
		if !slices.Contains([]string{"roots", "gitfs", "git"}, backend) {
			refuse("fileserver_backend", "the back end "+backend)
		}
	}
	for stage := range strings.SplitSeq(pyval.Str(m.Opts.At("renderer")), "|") {
		if stage = strings.TrimSpace(stage); !slices.Contains([]string{"jinja", "yaml", "json", "yaml_jinja", "json_jinja"}, stage) {
			refuse("renderer", "the renderer "+stage)
		}
	}
	for option, setting := range m.Given.All() {
		if mentionsSDB(setting) {
			refuse(pyval.Str(option), "looking up sdb:// values")
		}
	}
	return errors.Join(problems...)
}

func mentionsSDB(setting any) bool {
	switch setting := setting.(type) {
	case string:
		return strings.HasPrefix(setting, "sdb://")
	case []any:
		return slices.ContainsFunc(setting, mentionsSDB)
	case *value.Map:
		return slices.ContainsFunc(setting.Keys(), func(key any) bool { return mentionsSDB(setting.At(key)) })
	}
	return false
}
