package config

import "github.com/saltsim/saltsim/implementation/value"

// AsMinion returns the configuration under which the master runs execution functions itself, as for
// salt.cmd, orchestration and pillar templates: the master's options and directories, with nobody above it.
// It has no pillar and no file roots, since those are the master's own file server's and compiler's to give.
func (m *Master) AsMinion() (*Minion, error) {
	given := m.Given.Clone()
	// These mean something else to a minion, or are for the master's own parts to act on.
	for _, name := range []string{
		"schedule", "beacons", "engines", "reactor", "ext_pillar", "gitfs_remotes", "fileserver_backend", "master_tops",
		"master", "master_type", "use_master_when_local", "append_minionid_config_dirs",
	} {
		given.Delete(name)
	}
	for _, name := range []string{"id", "conf_file", "root_dir", "pki_dir", "cachedir", "sock_dir", "extension_modules", "user"} {
		given.Set(name, m.Opts.At(name))
	}
	given.Set("gpg_keydir", m.GPGKeydir)
	given.Set("file_client", "local")
	given.Set("file_roots", value.NewMap("base", []any{}))
	given.Set("pillar_roots", value.NewMap("base", []any{}))
	minion, err := NewMinion(given)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"file_roots", "sock_dir"} {
		minion.Opts.Set(name, value.Clone(m.Opts.At(name)))
	}
	minion.Opts.Set("__role", "master")
	return minion, nil
}
