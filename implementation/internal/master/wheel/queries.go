package wheel

import (
	"cmp"
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

type matchArgs struct {
	Match string `arg:"match,required"`
}

type hashArgs struct {
	HashType string `arg:"hash_type"`
}

type fingerArgs struct {
	Match    string `arg:"match,required"`
	HashType string `arg:"hash_type"`
}

func queries() []*function.Func[*keys] {
	masterKey := Listing{Local: {"master.pub"}}
	whole := func(pem string) (string, error) { return pem, nil }
	return []*function.Func[*keys]{
		function.New("key.list", "List the keys in one state: accepted, unaccepted, rejected, denied or all.",
			func(_ context.Context, k *keys, a matchArgs) (*value.Map, error) {
				states, err := StatesNamed(a.Match)
				if err != nil {
					return nil, err
				}
				return listed(k.list(states...))
			}),
		function.New("key.list_all", "List every key, the master's own included.",
			func(_ context.Context, k *keys, _ function.NoArgs) (*value.Map, error) {
				return listed(k.list(sections...))
			}),
		function.New("key.name_match", "List the keys that comma-separated globs name.",
			func(_ context.Context, k *keys, a matchArgs) (*value.Map, error) {
				return listed(k.match(a.Match, keystore.States()...))
			}),
		function.New("key.print", "Return the public keys that a glob names.",
			func(_ context.Context, k *keys, a matchArgs) (*value.Map, error) {
				listing, err := k.match(a.Match, keystore.States()...)
				if err != nil {
					return nil, err
				}
				return k.describe(listing, whole)
			}),
		function.New("key.master_key_str", "Return the master's public key.",
			func(_ context.Context, k *keys, _ function.NoArgs) (*value.Map, error) {
				return k.describe(masterKey, whole)
			}),
		function.New("key.finger", "Return the fingerprints of the keys that a glob names.",
			func(_ context.Context, k *keys, a fingerArgs) (*value.Map, error) {
				listing, err := k.match(a.Match, sections...)
				if err != nil {
					return nil, err
				}
				return k.describe(listing, k.fingerprint(a.HashType))
			}),
		function.New("key.finger_master", "Give the value for minions' master_finger option.",
			func(_ context.Context, k *keys, a hashArgs) (*value.Map, error) {
				return k.describe(masterKey, k.fingerprint(a.HashType))
			}),
	}
}

func listed(listing Listing, err error) (*value.Map, error) { return listing.Value(), err }

func (k *keys) fingerprint(hashType string) func(string) (string, error) {
	return func(pem string) (string, error) { return wire.Fingerprint(pem, cmp.Or(hashType, k.config.HashType)) }
}

// StatesNamed returns the states that an argument of salt-key --list stands for.
func StatesNamed(name string) ([]keystore.State, error) {
	for prefix, states := range map[string][]keystore.State{
		"acc": {keystore.Accepted}, "pre": {keystore.Pending}, "un": {keystore.Pending},
		"rej": {keystore.Rejected}, "den": {keystore.Denied}, "all": sections,
	} {
		if strings.HasPrefix(name, prefix) {
			return states, nil
		}
	}
	return nil, function.BadArguments("'%s' is not one of accepted, unaccepted, rejected, denied and all", name)
}
