// Package modules lists Salt's built-in modules. Each is a folder below this one, named as in Salt, that holds
// its execution functions, its states and, in testdata, its cases. What several of them share is under internal.
package modules

import (
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/aliases"
	"github.com/saltsim/saltsim/implementation/internal/modules/alternatives"
	"github.com/saltsim/saltsim/implementation/internal/modules/archive"
	"github.com/saltsim/saltsim/implementation/internal/modules/beacon"
	"github.com/saltsim/saltsim/implementation/internal/modules/beacons"
	"github.com/saltsim/saltsim/implementation/internal/modules/cmd"
	"github.com/saltsim/saltsim/implementation/internal/modules/config"
	"github.com/saltsim/saltsim/implementation/internal/modules/cp"
	"github.com/saltsim/saltsim/implementation/internal/modules/cron"
	"github.com/saltsim/saltsim/implementation/internal/modules/debconf"
	"github.com/saltsim/saltsim/implementation/internal/modules/defaults"
	"github.com/saltsim/saltsim/implementation/internal/modules/dig"
	"github.com/saltsim/saltsim/implementation/internal/modules/disk"
	"github.com/saltsim/saltsim/implementation/internal/modules/dnsutil"
	"github.com/saltsim/saltsim/implementation/internal/modules/docker"
	"github.com/saltsim/saltsim/implementation/internal/modules/environ"
	"github.com/saltsim/saltsim/implementation/internal/modules/event"
	"github.com/saltsim/saltsim/implementation/internal/modules/file"
	"github.com/saltsim/saltsim/implementation/internal/modules/git"
	"github.com/saltsim/saltsim/implementation/internal/modules/grains"
	"github.com/saltsim/saltsim/implementation/internal/modules/group"
	"github.com/saltsim/saltsim/implementation/internal/modules/hashutil"
	"github.com/saltsim/saltsim/implementation/internal/modules/hosts"
	"github.com/saltsim/saltsim/implementation/internal/modules/http"
	"github.com/saltsim/saltsim/implementation/internal/modules/ini"
	"github.com/saltsim/saltsim/implementation/internal/modules/iptables"
	"github.com/saltsim/saltsim/implementation/internal/modules/key"
	"github.com/saltsim/saltsim/implementation/internal/modules/kmod"
	"github.com/saltsim/saltsim/implementation/internal/modules/locale"
	"github.com/saltsim/saltsim/implementation/internal/modules/log"
	"github.com/saltsim/saltsim/implementation/internal/modules/loop"
	"github.com/saltsim/saltsim/implementation/internal/modules/match"
	"github.com/saltsim/saltsim/implementation/internal/modules/mine"
	"github.com/saltsim/saltsim/implementation/internal/modules/module"
	"github.com/saltsim/saltsim/implementation/internal/modules/mount"
	"github.com/saltsim/saltsim/implementation/internal/modules/mysql"
	"github.com/saltsim/saltsim/implementation/internal/modules/network"
	"github.com/saltsim/saltsim/implementation/internal/modules/pillar"
	"github.com/saltsim/saltsim/implementation/internal/modules/pip"
	"github.com/saltsim/saltsim/implementation/internal/modules/pkg"
	"github.com/saltsim/saltsim/implementation/internal/modules/pkgrepo"
	"github.com/saltsim/saltsim/implementation/internal/modules/postgres"
	"github.com/saltsim/saltsim/implementation/internal/modules/ps"
	"github.com/saltsim/saltsim/implementation/internal/modules/publish"
	"github.com/saltsim/saltsim/implementation/internal/modules/random"
	"github.com/saltsim/saltsim/implementation/internal/modules/s3"
	"github.com/saltsim/saltsim/implementation/internal/modules/saltutil"
	"github.com/saltsim/saltsim/implementation/internal/modules/schedule"
	"github.com/saltsim/saltsim/implementation/internal/modules/sdb"
	"github.com/saltsim/saltsim/implementation/internal/modules/service"
	"github.com/saltsim/saltsim/implementation/internal/modules/shadow"
	"github.com/saltsim/saltsim/implementation/internal/modules/slsutil"
	"github.com/saltsim/saltsim/implementation/internal/modules/ssh"
	"github.com/saltsim/saltsim/implementation/internal/modules/ssh_auth"
	"github.com/saltsim/saltsim/implementation/internal/modules/ssh_known_hosts"
	"github.com/saltsim/saltsim/implementation/internal/modules/state"
	"github.com/saltsim/saltsim/implementation/internal/modules/status"
	"github.com/saltsim/saltsim/implementation/internal/modules/sys"
	"github.com/saltsim/saltsim/implementation/internal/modules/sysctl"
	"github.com/saltsim/saltsim/implementation/internal/modules/test"
	"github.com/saltsim/saltsim/implementation/internal/modules/timezone"
	"github.com/saltsim/saltsim/implementation/internal/modules/user"
	"github.com/saltsim/saltsim/implementation/internal/modules/virtualenv"
	"github.com/saltsim/saltsim/implementation/internal/modules/x509"
	engine "github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// A builtin is one module, which has execution functions, states or both.
type builtin struct {
	functions func() []*execution.Func
	states    func() []*engine.Func
}

func builtins() []builtin {
	return []builtin{
		{functions: aliases.Functions, states: aliases.States},
		{functions: alternatives.Functions, states: alternatives.States},
		{functions: archive.Functions, states: archive.States},
		{states: beacon.States},
		{functions: beacons.Functions},
		{functions: cmd.Functions, states: cmd.States},
		{functions: config.Functions},
		{functions: cp.Functions},
		{functions: cron.Functions, states: cron.States},
		{functions: debconf.Functions, states: debconf.States},
		{functions: defaults.Functions},
		{functions: dig.Functions},
		{functions: disk.Functions},
		{functions: dnsutil.Functions},
		{functions: docker.Functions, states: docker.States},
		{functions: environ.Functions, states: environ.States},
		{functions: event.Functions, states: event.States},
		{functions: file.Functions, states: file.States},
		{functions: git.Functions, states: git.States},
		{functions: grains.Functions, states: grains.States},
		{functions: group.Functions, states: group.States},
		{functions: hashutil.Functions},
		{functions: hosts.Functions, states: hosts.States},
		{functions: http.Functions, states: http.States},
		{functions: ini.Functions, states: ini.States},
		{functions: iptables.Functions, states: iptables.States},
		{functions: key.Functions},
		{functions: kmod.Functions, states: kmod.States},
		{functions: locale.Functions, states: locale.States},
		{functions: log.Functions},
		{states: loop.States},
		{functions: match.Functions},
		{functions: mine.Functions},
		{states: module.States},
		{functions: mount.Functions, states: mount.States},
		{functions: mysql.Functions, states: mysql.States},
		{functions: network.Functions},
		{functions: pillar.Functions},
		{functions: pip.Functions, states: pip.States},
		{functions: pkg.Functions, states: pkg.States},
		{functions: pkgrepo.Functions, states: pkgrepo.States},
		{functions: postgres.Functions, states: postgres.States},
		{functions: ps.Functions},
		{functions: publish.Functions},
		{functions: random.Functions},
		{functions: s3.Functions},
		{functions: saltutil.Functions},
		{functions: schedule.Functions, states: schedule.States},
		{functions: sdb.Functions},
		{functions: service.Functions, states: service.States},
		{functions: shadow.Functions},
		{functions: slsutil.Functions},
		{functions: ssh.Functions},
		{states: sshauth.States},
		{states: knownhosts.States},
		{functions: func() []*execution.Func { return state.Functions(NewStates) }},
		{functions: state.PauseFunctions},
		{functions: status.Functions},
		{functions: func() []*execution.Func { return sys.Functions(NewStates) }},
		{functions: sysctl.Functions, states: sysctl.States},
		{functions: test.Functions, states: test.States},
		{functions: timezone.Functions, states: timezone.States},
		{functions: user.Functions, states: user.States},
		{functions: virtualenv.Functions, states: virtualenv.States},
		{functions: x509.Functions, states: x509.States},
	}
}

// NewRegistry returns a registry of every built-in execution function.
func NewRegistry() *execution.Registry {
	registry := &execution.Registry{}
	for _, m := range builtins() {
		if m.functions != nil {
			registry.Add(m.functions()...)
		}
	}
	return registry
}

// NewStates returns a registry of every built-in state function.
func NewStates() *engine.Registry {
	registry := &engine.Registry{}
	for _, m := range builtins() {
		if m.states != nil {
			registry.Add(m.states()...)
		}
	}
	return registry
}
