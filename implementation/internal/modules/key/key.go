// Package key reports the fingerprints of the keys that a minion holds.
package key

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

// Functions returns the key.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("key.finger", "Return the fingerprint of the minion's key.", fingerprint("minion.pub")),
		function.New("key.finger_master", "Return the fingerprint of the master's key, as the minion has stored it.", fingerprint("minion_master.pub")),
	}
}

type hashArg struct {
	HashType string `arg:"hash_type"`
}

// fingerprint answers a key that does not exist yet with an empty string, as Salt does.
func fingerprint(file string) func(context.Context, *execution.Env, hashArg) (string, error) {
	return func(_ context.Context, env *execution.Env, a hashArg) (string, error) {
		key := hostinfo.Text(filepath.Join(env.Config().PKIDir, file))
		if key == "" {
			return "", nil
		}
		return wire.Fingerprint(key, cmp.Or(a.HashType, env.Config().HashType))
	}
}
