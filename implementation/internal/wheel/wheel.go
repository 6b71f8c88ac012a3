// Package wheel holds Salt's wheel functions, which manage a master's keys. salt-key is a front end to them.
package wheel

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/function"
	"github.com/saltsim/saltsim/implementation/internal/keystore"
	"github.com/saltsim/saltsim/implementation/internal/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

// Wheel runs wheel functions for one master. It is safe for concurrent use.
type Wheel struct {
	keys      *keys
	functions *function.Registry[*keys]
}

// New returns the wheel of a master, which announces what it does through fire.
func New(cfg *config.Master, fire masterjob.Fire) *Wheel {
	return &Wheel{
		keys:      &keys{config: cfg, store: keystore.Open(cfg.PKIDir), fire: fire},
		functions: function.NewRegistry(queries(), changes(), generators()),
	}
}

// Run runs a function as a job, with its salt/wheel events.
func (w *Wheel) Run(ctx context.Context, call masterjob.Call) masterjob.Result {
	return masterjob.Wheel.Run(ctx, w.keys.config, w.keys.fire, call, func(call masterjob.Call) (any, int, error) {
		result, err := w.Call(ctx, call.Function, call.Args)
		return result, 0, err
	})
}

// Call runs a function without making a job of it.
func (w *Wheel) Call(ctx context.Context, name string, args function.Args) (any, error) {
	return w.functions.Call(ctx, w.keys, name, args)
}

// Names returns the names of the functions, sorted.
func (w *Wheel) Names() []string {
	var names []string
	for _, f := range w.functions.All() {
		names = append(names, f.Name)
	}
	return names
}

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
		function.New("key.finger_master", "Return the fingerprint of the master's public key.",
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

// Include says which keys, besides the pending ones, an acceptance or a rejection covers.
type Include struct{ Accepted, Rejected, Denied bool }

// States returns the states that are covered.
func (i Include) States() []keystore.State {
	states := []keystore.State{keystore.Pending}
	if i.Accepted {
		states = append(states, keystore.Accepted)
	}
	if i.Rejected {
		states = append(states, keystore.Rejected)
	}
	if i.Denied {
		states = append(states, keystore.Denied)
	}
	return states
}

type acceptArgs struct {
	Match    any  `arg:"match,required"`
	Rejected bool `arg:"include_rejected"`
	Denied   bool `arg:"include_denied"`
}

type rejectArgs struct {
	Match    any  `arg:"match,required"`
	Accepted bool `arg:"include_accepted"`
	Denied   bool `arg:"include_denied"`
}

type deleteArgs struct {
	Match any `arg:"match,required"`
}

func changes() []*function.Func[*keys] {
	accept := func(ctx context.Context, k *keys, a acceptArgs) (*value.Map, error) {
		return k.apply(ctx, a.Match, Include{Rejected: a.Rejected, Denied: a.Denied}.States(), k.accept)
	}
	reject := func(ctx context.Context, k *keys, a rejectArgs) (*value.Map, error) {
		return k.apply(ctx, a.Match, Include{Accepted: a.Accepted, Denied: a.Denied}.States(), k.reject)
	}
	remove := func(ctx context.Context, k *keys, a deleteArgs) (*value.Map, error) {
		return k.apply(ctx, a.Match, keystore.States(), k.remove)
	}
	return []*function.Func[*keys]{
		function.New("key.accept", "Accept the pending keys that a glob names.", accept),
		function.New("key.accept_dict", "Accept the keys of a listing, such as {minions_pre: [web1]}.", accept),
		function.New("key.reject", "Reject the pending keys that a glob names.", reject),
		function.New("key.reject_dict", "Reject the keys of a listing, such as {minions_pre: [web1]}.", reject),
		function.New("key.delete", "Delete the keys that a glob names.", remove),
		function.New("key.delete_dict", "Delete the keys of a listing, such as {minions: [web1]}.", remove),
	}
}

// apply acts on the keys in these states that match, a glob or a listing, names, and returns where those ids now are.
func (k *keys) apply(ctx context.Context, match any, states []keystore.State, act func(context.Context, Listing) error) (*value.Map, error) {
	var named Listing
	var err error
	switch match := match.(type) {
	case string:
		named, err = k.match(match, keystore.States()...)
	case int64:
		named, err = k.match(strconv.FormatInt(match, 10), keystore.States()...)
	default:
		named, err = ParseListing(match)
	}
	if err != nil {
		return nil, err
	}
	if err := act(ctx, named.Only(states...)); err != nil {
		return nil, err
	}
	return listed(k.locate(named))
}
