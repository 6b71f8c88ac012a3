package config

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// missingFeature is a feature that saltgo lacks. It is not safe to ignore the option that asks for it.
type missingFeature struct {
	option string
	// off is the setting that asks for nothing more than saltgo does; nil means any that is empty or false.
	off any
	// description names the feature.
	description string
}

func missingFeatures() []missingFeature {
	return []missingFeature{
		{option: "eauth_acl_module", description: "an ACL module"},
		{option: "auth.enable_expanded_auth_matching", description: "expanded ACL matching"},
		{option: "cluster_isolated_filesystem", description: "a cluster without a shared file system"},
		{option: "keys.cache_driver", off: "localfs_key", description: "another store of keys"},
		{option: "git_pillar_includes", off: true, description: "keeping git pillar remotes from including each other"},
	}
}

func (l missingFeature) askedFor(given *value.Map) bool {
	setting, ok := given.Get(l.option)
	return ok && !pyval.Equal(setting, l.off) && (l.off != nil || pyval.Truthy(setting))
}

// Unsafe reports the options that saltgo lacks and must not ignore, because
// that would weaken security or give minions a different pillar or highstate.
func (m *Master) Unsafe() error {
	problems := append([]error{RefuseRestrictions(m.Given)}, m.unresolved...)
	refuse := func(option, what string) { problems = append(problems, unsafeToIgnore(option, what)) }
	for _, feature := range missingFeatures() {
		if feature.askedFor(m.Given) {
			refuse(feature.option, feature.description)
		}
	}
	for backend := range m.ExternalAuth.All() {
		if !slices.Contains([]any{"auto", "file", "ldap", "pam", "sharedsecret"}, backend) {
			refuse("external_auth", "the back end "+pyval.Str(backend))
		}
	}
	for _, backend := range m.FileserverBackend {
		if !slices.Contains([]string{"roots", "gitfs", "git"}, backend) {
			refuse("fileserver_backend", "the back end "+backend)
		}
	}
	for renderer := range strings.SplitSeq(m.Renderer, "|") {
		if renderer = strings.TrimSpace(renderer); !slices.Contains([]string{"jinja", "yaml", "json", "gpg", "yaml_jinja", "json_jinja"}, renderer) {
			refuse("renderer", "the renderer "+renderer)
		}
	}
	for _, key := range m.DecryptPillar {
		if _, err := m.Decrypt(context.Background(), key.Renderer, nil); err != nil {
			problems = append(problems, fmt.Errorf("option decrypt_pillar: %w", err))
		}
	}
	return errors.Join(problems...)
}
