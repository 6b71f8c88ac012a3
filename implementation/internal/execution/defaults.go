package execution

import (
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/value"
)

// inertOptions are options of Salt's minion that saltgo does not act on, with Salt's defaults. Templates read them
// from opts, and config.get finds them there before it looks in grains and pillar.
var inertOptions = sync.OnceValue(func() *value.Map {
	options := value.NewMap(
		"features", value.NewMap(), "log_granular_levels", value.NewMap(), "id_function", value.NewMap(),
		"cache", "localfs", "ipc_mode", "ipc", "master_uri_format", "default", "range_server", "range:80",
		"event_match_type", "startswith", "gitfs_base", "master", "git_pillar_base", "master", "git_pillar_branch", "master",
		"proxy_port", 0, "retry_dns", 30, "grains_cache_expiration", 300, "tcp_pub_port", 4510, "tcp_pull_port", 4511,
		"http_connect_timeout", 20.0, "http_request_timeout", 3600.0, "master_tries", 1, "random_reauth_delay", 10,
	)
	set := func(setting any, names string) {
		for name := range strings.FieldsSeq(names) {
			options.Set(name, setting)
		}
	}
	set(nil, "username password global_state_conditions thoriumenv")
	set("", "proxy_host proxy_username proxy_password sudo_user ext_job_cache source_address source_interface_name gitfs_root")
	set(false, "discovery fips_mode grains_cache open_mode cluster_mode pillar_cache file_recv snapper_states restart_on_error")
	set(true, "verify_env tcp_keepalive auto_accept")
	set([]any{}, "renderer_whitelist renderer_blacklist render_dirs outputter_dirs gitfs_remotes decrypt_pillar disable_returners")
	return options
})
