// Package own reads a user's own site, laid out as /etc/salt, and makes of it one that can run confined: its options,
// the files that they name, and its minions. It changes nothing there.
package own

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
)

// Site is a user's master and minions.
type Site struct {
	// Dir is as the user gave it.
	Dir            string
	Master, Minion Daemon
	// Transport is the site's own, or "" if it names none.
	Transport string
	// Overrides says what was changed to keep the site to itself, and Gaps what cannot work in confinement.
	Overrides []string
	Gaps      []Gap
	Roster    Roster
	// Secrets are the passwords and tokens among the options.
	Secrets []string
	// States and Pillar have the text of those trees, as far as it is text, by its path on a host.
	States, Pillar map[string]string
	// Roots are the folders of this machine that the trees come from.
	Roots []string
	// Prefetch names the runners that bring the master its git remotes and its custom modules.
	Prefetch []string
	// cache is the master's cachedir on this machine.
	cache string
}

// Daemon is what a master or a minion gets from the site.
type Daemon struct {
	Options *value.Map
	Files   []File
}

// File is a file or a folder of this machine, and its path below a host's root.
type File struct {
	From, To string
	Mode     fs.FileMode
}

// reader makes one role's part of a site.
type reader struct {
	*Site
	role    scenario.Role
	daemon  *Daemon
	options *value.Map
	// dir is the site's folder as an absolute path.
	dir      string
	copied   map[string]bool
	size     int64
	problems []error
}

// Read takes the site in a folder, but for its Roster.
func Read(dir string) (*Site, error) {
	s := &Site{Dir: dir, States: map[string]string{}, Pillar: map[string]string{}}
	master, err := s.newReader(scenario.Master, &s.Master)
	if err != nil {
		return nil, fmt.Errorf("--site: %w", err)
	}
	minion, err := s.newReader(scenario.Minion, &s.Minion)
	if err != nil {
		return nil, fmt.Errorf("--site: %w", err)
	}
	s.cache = master.cacheFolder()
	// The grains in the file of one particular minion, such as the master's own, are no other's.
	if minion.options.Has("id") && minion.options.Delete("grains") {
		minion.noteOverride([]string{"grains"}, "they are those of one minion")
	}
	master.takeTransport()
	master.override()
	master.takeTrees()
	master.takePillarSources()
	master.takeKeys()
	minion.override()
	for _, r := range []*reader{master, minion} {
		r.leaveOutServices()
		r.takeOtherPaths()
	}
	// On the site itself, the master has its custom modules already.
	if s.MayHaveModules() {
		s.Prefetch = append(s.Prefetch, "saltutil.sync_all")
	}
	if err := errors.Join(errors.Join(master.problems...), errors.Join(minion.problems...)); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Site) newReader(role scenario.Role, daemon *Daemon) (r *reader, err error) {
	r = &reader{Site: s, role: role, daemon: daemon, copied: map[string]bool{}}
	if r.dir, err = filepath.Abs(s.Dir); err != nil {
		return nil, err
	}
	if r.options, err = readOptions(s.Dir, role); err != nil {
		return nil, err
	}
	daemon.Options, s.Secrets = r.options, appendSecrets(s.Secrets, "", r.options)
	return r, r.takeStandIns()
}

// fail notes a problem with an option.
func (r *reader) fail(option string, format string, args ...any) {
	r.problems = append(r.problems, fmt.Errorf("%s: %s: %s", filepath.Join(r.Dir, string(r.role)), option, fmt.Sprintf(format, args...)))
}

var (
	secretName = regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|secret(_id)?|token|bindpw|key|role_id|[._]sk)$`)
	urlLogin   = regexp.MustCompile(`(://)([^/\s@]+)@`)
)

// SecretsIn lists the values that stand under the name of a secret, or as the password in a URL.
func SecretsIn(data any) []string { return appendSecrets(nil, "", data) }

func appendSecrets(secrets []string, name string, data any) []string {
	switch data := data.(type) {
	case *value.Map:
		for key, item := range data.All() {
			secrets = appendSecrets(appendSecrets(secrets, "", key), fmt.Sprint(key), item)
		}
	case []any:
		for _, item := range data {
			secrets = appendSecrets(secrets, name, item)
		}
	case string, int64:
		text := fmt.Sprint(data)
		if login := urlLogin.FindStringSubmatch(text); login != nil && strings.Contains(login[2], ":") {
			return append(secrets, login[2][strings.Index(login[2], ":")+1:])
		} else if secretName.MatchString(name) {
			return append(secrets, text)
		}
	}
	return secrets
}

// Summary tells the user what saltsim makes of the site.
func (s *Site) Summary() []string {
	lines := []string{fmt.Sprintf("site %s: %s", s.Dir, s.Roster.describe())}
	for _, override := range s.Overrides {
		lines = append(lines, "  overrode "+override)
	}
	for _, gap := range s.Gaps {
		lines = append(lines, "  "+gap.String())
	}
	return lines
}
