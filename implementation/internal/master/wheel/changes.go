package wheel

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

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

// apply acts on the keys in these states that match (globs or a listing) names, and returns where those ids now are.
func (k *keys) apply(ctx context.Context, match any, states []keystore.State, act func(context.Context, Listing) error) (*value.Map, error) {
	var named Listing
	var err error
	switch match := match.(type) {
	case string, int64:
		named, err = k.match(pyval.Str(match), keystore.States()...)
	case []any:
		globs := make([]string, len(match))
		for i, glob := range match {
			globs[i] = pyval.Str(glob)
		}
		named, err = k.match(strings.Join(globs, ","), keystore.States()...)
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
