package config

import "github.com/saltsim/saltsim/implementation/value"

// GitRemote holds the settings of one git remote. With gitfs_ or git_pillar_ before it, each name is also an option for all remotes.
type GitRemote struct {
	Name        string     `salt:"name"`
	Root        string     `salt:"root"`
	Mountpoint  string     `salt:"mountpoint"`
	Base        string     `salt:"base"`
	Branch      string     `salt:"branch"`
	Env         string     `salt:"env"`
	Fallback    string     `salt:"fallback"`
	AllSaltenvs string     `salt:"all_saltenvs"`
	Saltenv     *value.Map `salt:"saltenv"`
	Whitelist   []string   `salt:"saltenv_whitelist"`
	Blacklist   []string   `salt:"saltenv_blacklist"`
	RefTypes    []string   `salt:"ref_types"`
	Refspecs    []string   `salt:"refspecs"`
	NoMapping   bool       `salt:"disable_saltenv_mapping"`

	User         string `salt:"user"`
	Password     string `salt:"password"`
	InsecureAuth bool   `salt:"insecure_auth"`
	PrivateKey   string `salt:"privkey"`
	Passphrase   string `salt:"passphrase"`
	VerifyTLS    bool   `salt:"ssl_verify"`

	// These are accepted but not needed: the private key holds the public one, and all remotes are fetched together.
	PublicKey      any `salt:"pubkey"`
	UpdateInterval any `salt:"update_interval"`
}
