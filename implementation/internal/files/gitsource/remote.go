// Package gitsource turns git repositories into folders, for gitfs and git
// pillar. It keeps a mirror of each remote and unpacks a branch or tag when it
// is first needed. Several processes may share the mirrors.
package gitsource

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/plumbing/transport/ssh"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/value"
)

// Remote is one entry of gitfs_remotes or of the git ext_pillar, over the global options.
type Remote struct {
	// URL is the entry as written; for git pillar it may start with a branch.
	URL string
	config.GitRemote
}

// parseRemotes reads a list of remotes. prefix starts the names of their global options.
func parseRemotes(entries []any, options *value.Map, prefix string) ([]Remote, error) {
	known := config.Names[config.GitRemote]()
	var remotes []Remote
	for _, entry := range entries {
		remote := Remote{URL: pyval.Str(entry), GitRemote: config.GitRemote{
			Base: "master", Branch: "master", VerifyTLS: true, RefTypes: []string{"branch", "tag", "sha"},
		}}
		var own struct {
			Settings *value.Map `salt:"settings"`
		}
		if configured, ok := entry.(*value.Map); ok {
			if configured.Len() != 1 {
				return nil, errors.New("a remote's settings must be a list, indented under its URL")
			}
			key := configured.Keys()[0]
			remote.URL = pyval.Str(key)
			if err := config.Decode(value.NewMap("settings", configured.At(key)), &own); err != nil {
				return nil, fmt.Errorf("remote %s: %w", redact(remote.URL), err)
			}
		}
		settings := value.NewMap()
		for _, name := range known {
			settings.Set(name, options.At(prefix+name))
		}
		for name, setting := range own.Settings.All() {
			if !slices.Contains(known, pyval.Str(name)) {
				return nil, fmt.Errorf("remote %s: the setting %v is not available", redact(remote.URL), name)
			}
			// A remote's environments add to those of gitfs_saltenv.
			if added, ok := setting.([]any); ok && name == "saltenv" {
				global, _ := settings.At(name).([]any)
				setting = slices.Concat(global, added)
			}
			settings.Set(name, setting)
		}
		if err := config.Decode(settings, &remote); err != nil {
			return nil, fmt.Errorf("remote %s: %w", redact(remote.URL), err)
		}
		for _, spec := range remote.Refspecs {
			if from, to, ok := strings.Cut(spec, ":"); !ok || strings.Count(from, "*") > 1 || strings.Count(from, "*") != strings.Count(to, "*") {
				return nil, fmt.Errorf("remote %s: the refspec %q is not of the form +refs/heads/*:refs/remotes/origin/*", redact(remote.URL), spec)
			}
		}
		remotes = append(remotes, remote)
	}
	return remotes, nil
}

// localNames applies refspecs to the name of a remote's reference.
func (r Remote) localNames(name string) (local []string) {
	specs := r.Refspecs
	if len(specs) == 0 {
		specs = []string{"+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"}
	}
	for _, spec := range specs {
		from, to, _ := strings.Cut(strings.TrimPrefix(spec, "+"), ":")
		prefix, suffix, wild := strings.Cut(from, "*")
		rest, starts := strings.CutPrefix(name, prefix)
		if middle, ends := strings.CutSuffix(rest, suffix); starts && ends && (wild || middle == "") {
			local = append(local, strings.Replace(to, "*", middle, 1))
		}
	}
	return local
}

// withPlainScheme rewrites git's other spellings of ssh://.
func withPlainScheme(address string) string {
	for _, scheme := range []string{"git+ssh://", "ssh+git://"} {
		if rest, ok := strings.CutPrefix(address, scheme); ok {
			return "ssh://" + rest
		}
	}
	return address
}

// redact takes the credentials out of every URL in a message. It does not parse
// them, since a password with an unescaped character is just what makes that fail.
func redact(message string) string {
	return regexp.MustCompile(`://\S*@`).ReplaceAllString(message, "://")
}

func (r Remote) credentials(endpoint *transport.Endpoint) (transport.AuthMethod, error) {
	switch {
	case endpoint.Protocol == "ssh" && r.PrivateKey != "":
		pem, err := os.ReadFile(r.PrivateKey)
		if err != nil {
			return nil, err
		}
		return ssh.NewPublicKeys(cmp.Or(endpoint.User, "git"), pem, r.Passphrase)
	case endpoint.Protocol == "ssh":
		return accountKeys(endpoint), nil
	case r.Password == "" || !strings.HasPrefix(endpoint.Protocol, "http"):
		return nil, nil
	case endpoint.Protocol == "http" && !r.InsecureAuth:
		return nil, errors.New("sending a password over plain HTTP needs insecure_auth")
	}
	return &http.BasicAuth{Username: r.User, Password: r.Password}, nil
}
