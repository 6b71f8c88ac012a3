package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// lack is a feature that saltgo does not have and cannot safely go on without, by the option that asks for it.
type lack struct {
	option string
	// off is the setting that asks for nothing more than saltgo does; nil means any that is empty or false.
	off any
	// danger names the feature.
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
		{option: "keys.cache_driver", off: "localfs_key", danger: "another store of keys"},
		{option: "git_pillar_includes", off: true, danger: "keeping git pillar remotes from including each other"},
	}
}

func (l lack) askedFor(given *value.Map) bool {
	setting, ok := given.Get(l.option)
	return ok && !pyval.Equal(setting, l.off) && (l.off != nil || pyval.Truthy(setting))
}

// Unsafe reports the options that saltgo lacks and must not ignore, because
// that would weaken security or give minions a different pillar or highstate.
func (m *Master) Unsafe() error {
	problems := []error{RefuseRestrictions(m.Given)}
	refuse := func(option, what string) { problems = append(problems, unsafeToIgnore(option, what)) }
	for _, lacking := range lacks() {
		if lacking.askedFor(m.Given) {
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
	for stage := range strings.SplitSeq(m.Renderer, "|") {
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
