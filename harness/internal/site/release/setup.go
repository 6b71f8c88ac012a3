package release

import (
	_ "embed"
	"path/filepath"
	"sync"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// authFolder holds, below a host's root, the eauth backend that the site brings.
const authFolder = "eauth"

//go:embed sharedsecret.py
var sharedSecretBackend string

// A master does not mind if keys are alike, so one serves every old daemon.
var readyKey = sync.OnceValues(protocol.GenerateKey)

// Setup is what a daemon of an old release needs besides the site's usual configuration.
type Setup struct {
	Options *value.Map
	// Files maps paths below the host's root to their text.
	Files map[string]string
}

// Setup returns that for the reader of a master or a minion file, as role says. pki is its pki_dir below root.
func (r Release) Setup(role, root, pki string) (Setup, error) {
	setup := Setup{Options: value.NewMap(), Files: map[string]string{}}
	if r.lacks(keySizeOption) {
		key, err := readyKey()
		if err != nil {
			return Setup{}, err
		}
		setup.Files[filepath.Join(pki, role+".pem")] = string(key.PEM())
		setup.Files[filepath.Join(pki, role+".pub")] = key.Public().PEM() + "\n"
	}
	if role != "master" {
		return setup, nil
	}
	if r.lacks(runnerOutput) {
		setup.Options.Set("output", "json")
	}
	if r.lacks(sharedSecretLogin) {
		setup.Options.Set("auth_dirs", []any{filepath.Join(root, authFolder)})
		setup.Files[filepath.Join(authFolder, "sharedsecret.py")] = sharedSecretBackend
	}
	return setup, nil
}

// MasterOptions are the settings without which a master cannot run a site. A scenario may override them.
func (r Release) MasterOptions(transport string) *value.Map {
	if r.has(workerPools) && transport != "zeromq" {
		return value.NewMap("worker_pools_enabled", false)
	}
	return value.NewMap()
}
