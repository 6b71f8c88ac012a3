package own

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
)

// Gap is a part of the site that cannot work in confinement, and is left out.
type Gap struct {
	What string
	// Pillar and States say what is incomplete without it. With neither, the site only does less.
	Pillar, States bool
	// StandIn says which options would take its place, or is "" if none is needed.
	StandIn string
	role    scenario.Role
}

// Starves reports whether minions get less than they do on the site itself.
func (g Gap) Starves() bool { return g.Pillar || g.States }

func (g Gap) String() string {
	text := "left out " + g.What
	switch {
	case g.Pillar:
		text += ", so the pillar is incomplete"
	case g.States:
		text += ", so the states are incomplete"
	}
	if g.StandIn != "" {
		text += fmt.Sprintf("; to stand in for it, give %s/%s %s", standInFolder, g.role, g.StandIn)
	}
	return text
}

func (r *reader) leaveOut(gap Gap) {
	gap.role = r.role
	r.Gaps = append(r.Gaps, gap)
}

// stores lists, by option, the values that keep data on the daemon's own machine.
var stores = map[string][]string{
	"master_job_cache": {"local_cache"}, "ext_job_cache": {"local_cache"}, "event_return": localReturners, "return": localReturners,
	"cache": {"localfs", "mmap_cache"}, "pillar.cache_driver": {"localfs", "mmap_cache"}, "keys.cache_driver": {"localfs_key", "mmap_key"},
	"eauth_tokens": {"localfs"}, "eauth_tokens.cache_driver": {"localfs"},
}

var (
	localReturners = []string{"local", "local_cache", "rawfile_json"}
	localDrivers   = []string{"env", "yaml", "cache", "sqlite3"}
	serverEngines  = strings.Fields("docker_events fluent hipchat http_logstash ircbot junos_syslog libvirt_events logentries logstash napalm_syslog redis_sentinel slack slack_bolt sqs_events")
	serverTops     = []string{"cobbler", "mongo"}
)

// leaveOutServices takes out what would talk to a server.
func (r *reader) leaveOutServices() {
	for _, option := range slices.Sorted(maps.Keys(stores)) {
		names := strings.FieldsFunc(strings.Join(texts(r.options.At(option)), ","), func(c rune) bool { return c == ',' || c == ' ' })
		if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(stores[option], name) && !r.hasOwnModule(name) }); i >= 0 {
			r.options.Delete(option)
			r.leaveOut(Gap{What: fmt.Sprintf("the %s's %s %s", r.role, option, names[i]), StandIn: option + ": " + stores[option][len(stores[option])-1]})
		}
	}
	for name, v := range r.options.Clone().All() {
		profile, _ := v.(*value.Map)
		if driver := fmt.Sprint(profile.At("driver")); profile.Has("driver") && !slices.Contains(localDrivers, driver) {
			r.options.Delete(name)
			r.leaveOut(r.usedAs(fmt.Sprintf("sdb://%v/", name), Gap{
				What: fmt.Sprintf("the %s's sdb profile %v (%s)", r.role, name, driver), StandIn: fmt.Sprintf("%v: {driver: yaml, files: [FILE]}", name),
			}))
		}
	}
	if r.options.Delete("vault") {
		r.leaveOut(r.usedAs("vault.", Gap{
			What: fmt.Sprintf("the %s's connection to Vault", r.role), StandIn: "vault: null, and module_dirs with a vault.py that gives made-up values",
		}))
	}
	r.leaveOutOf("engines", serverEngines, Gap{})
	r.leaveOutOf("master_tops", serverTops, Gap{States: true, StandIn: "master_tops without it, and a top file"})
	r.leaveOutOf("external_auth", []string{"ldap", "keystone", "mysql", "rest", "django"}, Gap{StandIn: "external_auth with the file backend"})
	if r.role == scenario.Master && Mentions(r.Pillar, "http.query") {
		r.leaveOut(Gap{What: "what the pillar fetches with http.query", Pillar: true, StandIn: "pillar_roots with made-up values in place of those files"})
	}
}

// hasOwnModule reports whether the site brings a returner, which may well need no server.
func (r *reader) hasOwnModule(name string) bool {
	for file := range r.States {
		if strings.HasSuffix(file, "/_returners/"+name+".py") {
			return true
		}
	}
	return false
}

// usedAs has a gap starve the trees that have a text, and those that cannot be read since they come from git.
func (r *reader) usedAs(text string, gap Gap) Gap {
	gap.Pillar = r.role == scenario.Master && (Mentions(r.Pillar, text) || slices.Contains(r.Prefetch, "git_pillar.update"))
	gap.States = Mentions(r.States, text) || slices.Contains(r.Prefetch, "fileserver.update")
	return gap
}

// leaveOutOf takes some names out of an option that is a list or a mapping.
func (r *reader) leaveOutOf(option string, names []string, gap Gap) {
	isLeftOut := func(item any) bool {
		name, _ := entry(item)
		if gap.What = fmt.Sprintf("%s of the %s's %s", name, r.role, option); slices.Contains(names, name) {
			r.leaveOut(gap)
		}
		return slices.Contains(names, name)
	}
	switch given := r.options.At(option).(type) {
	case []any:
		r.options.Set(option, slices.DeleteFunc(given, isLeftOut))
	case *value.Map:
		for _, key := range slices.Clone(given.Keys()) {
			if isLeftOut(key) {
				given.Delete(key)
			}
		}
	}
}
