package own

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// override is a set of options, as globs, that would tie a site to its own machines.
type override struct {
	options []string
	why     string
}

var overrides = []override{
	{[]string{
		"interface", "ret_port", "publish_port", "master_port", "master_ip", "master_uri*", "ipv6", "ipc_mode", "source_*", "discovery",
		"tcp_master_*", "tcp_pub_port", "tcp_pull_port", "transport_opts", "proxy_host", "proxy_port", "proxy_username", "proxy_password",
	}, "the site gets addresses of its own"},
	{[]string{
		"master", "master_type", "master_shuffle", "random_master", "master_failback*", "syndic_master*", "cluster_*", "id", "append_domain",
		"file_client", "use_master_when_local",
	}, "the scenario says which daemons there are"},
	{[]string{
		"root_dir", "sock_dir", "cachedir", "pki_dir", "token_dir", "config_dir", "conf_file", "*pidfile", "*log_file", "*logfile", "log_fmt_console",
		"sqlite_queue_dir", "append_minionid_config_dirs",
	}, "the site gets a folder of its own"},
	{[]string{"user", "sudo_user", "daemon"}, "the daemons run as you"},
	{[]string{
		"auto_accept", "autosign_*", "autoreject_file", "master_finger", "syndic_finger", "key_pass", "signing_key_pass", "master_sign_key_name",
		"master_use_pubkey_signature", "master_pubkey_signature", "ssl", "disable_aes_with_tls",
	}, "the site gets new keys, and accepts them all"},
	{[]string{"rest_tornado", "rest_wsgi"}, "salt-api runs as rest_cherrypy"},
}

// apiOverrides are those of rest_cherrypy.
var apiOverrides = []string{"host", "port", "disable_ssl", "ssl_crt", "ssl_key", "ssl_chain", "root_prefix", "log_access_file", "log_error_file"}

func (r *reader) override() {
	for _, o := range overrides {
		r.noteOverride(remove(r.options, "", o.options), o.why)
	}
	api, _ := r.options.At("rest_cherrypy").(*value.Map)
	r.noteOverride(remove(api, "rest_cherrypy.", apiOverrides), "salt-api listens on the site's loopback, without TLS")
	// An empty key, as the sample file leaves when only its heading is uncommented, would replace what the harness sets.
	for _, name := range []string{"rest_cherrypy", "external_auth", "netapi_enable_clients", "runner_dirs", "grains"} {
		if r.options.At(name) == nil {
			r.options.Delete(name)
		}
	}
	if r.role == scenario.Minion {
		r.options.Delete("transport") // It is the master's.
		// A minion saves these jobs by itself, and they name its own masters.
		schedule, _ := r.options.At("schedule").(*value.Map)
		remove(schedule, "", []string{"__*"})
	}
}

// remove takes the options that match out of a mapping, and names them.
func remove(options *value.Map, prefix string, globs []string) (removed []string) {
	for _, key := range slices.Clone(options.Keys()) {
		name := fmt.Sprint(key)
		// Such as log_level_logfile, which is no path.
		isSetting := strings.HasPrefix(name, "log_") && strings.HasSuffix(name, "_logfile")
		if !isSetting && slices.ContainsFunc(globs, func(glob string) bool { return pattern.Glob(glob, name) }) {
			options.Delete(key)
			removed = append(removed, prefix+name)
		}
	}
	return removed
}

func (r *reader) noteOverride(options []string, why string) {
	if len(options) > 0 {
		r.Overrides = append(r.Overrides, fmt.Sprintf("the %s's %s: %s", r.role, strings.Join(options, ", "), why))
	}
}

func (r *reader) takeTransport() {
	if given, named := r.options.Get("transport"); named {
		if r.Transport = fmt.Sprint(given); !slices.Contains(scenario.Transports, r.Transport) {
			r.fail("transport", "%v", suggest.Unknown("transport", r.Transport, scenario.Transports))
		}
	}
	r.options.Delete("transport")
}
