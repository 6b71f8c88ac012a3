package execution

import (
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/secrets/gpg"
	"github.com/saltsim/saltsim/implementation/internal/secrets/sdb"
)

// SDB returns the databases that the job's options and pillar describe.
func (e *Env) SDB() sdb.Profiles {
	return sdb.Profiles{
		Keyring: gpg.Keyring(e.Settings().GPGKeydir),
		Find: func(name string) any {
			if profile := e.Option(name); pyval.Truthy(profile) {
				return profile
			}
			return e.Pillar().At(name)
		},
	}
}
