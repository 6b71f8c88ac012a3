package master

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/value"
)

// publishLoad is a request to publish a job.
type publishLoad struct {
	Fun functionNames `salt:"fun"`
	// Arg has one list for each function of a compound command.
	Arg []any `salt:"arg"`
	// Tgt is text or a list, as TgtType demands.
	Tgt     any    `salt:"tgt"`
	TgtType string `salt:"tgt_type"`
	Ret     string `salt:"ret"`
	// JID is empty unless the client chooses it.
	JID     jobID          `salt:"jid"`
	Options publishOptions `salt:"kwargs"`

	// received is the request without its secrets. It is never changed. The job cache keeps fields that the master does not know.
	received *value.Map
}

// publishOptions is the kwargs of a request to publish.
type publishOptions struct {
	Delimiter string `salt:"delimiter"`
	NoCache   bool   `salt:"nocache"`
	// AuthList is how a syndic passes on the limits of whoever published further up.
	AuthList []any `salt:"auth_list"`
	// Others holds the rest, some of which goes to the minions unread.
	Others *value.Map `salt:",rest"`
}

// functionNames is the function of a job, or the several of a compound command.
type functionNames struct {
	names    []string
	compound bool
}

func (f *functionNames) UnmarshalValue(v any) error {
	if _, f.compound = v.([]any); f.compound {
		return value.Decode(v, &f.names)
	}
	f.names = make([]string, 1)
	return value.Decode(v, &f.names[0])
}

func (f functionNames) wire() any {
	if f.compound {
		return value.From(f.names)
	}
	return f.names[0]
}

// jobID is text, or the same digits sent as a number.
type jobID string

func (id *jobID) UnmarshalValue(v any) error {
	switch v.(type) {
	case int64, uint64:
		v = pyval.Str(v)
	}
	return value.Decode(v, (*string)(id))
}

// parsePublishLoad reports a field of the wrong type by its name.
func parsePublishLoad(request *value.Map) (*publishLoad, error) {
	load := &publishLoad{Arg: []any{}, received: withoutSecrets(request)}
	if options, given := request.At("kwargs").(*value.Map); given {
		load.received.Set("kwargs", withoutSecrets(options))
	}
	if err := value.Decode(load.received, load); err != nil {
		return nil, fmt.Errorf("a job's %w", err)
	}
	if len(load.Fun.names) == 0 || slices.Contains(load.Fun.names, "") {
		return nil, errors.New("a job's fun must name a function or a list of functions")
	}
	load.TgtType = cmp.Or(load.TgtType, "glob")
	return load, nil
}

// withoutSecrets is a shallow copy without what must reach no event, cache or log.
func withoutSecrets(load *value.Map) *value.Map {
	safe := value.NewMap()
	for name, field := range load.All() {
		if name != "key" && name != "token" && name != "password" {
			safe.Set(name, field)
		}
	}
	return safe
}

// calls lists each function with its arguments.
func (l *publishLoad) calls() []eauth.Call {
	if !l.Fun.compound {
		return []eauth.Call{{Function: l.Fun.names[0], Args: function.FromJob(l.Arg)}}
	}
	calls := make([]eauth.Call, len(l.Fun.names))
	for i, name := range l.Fun.names {
		var own []any
		if i < len(l.Arg) {
			own, _ = l.Arg[i].([]any)
		}
		calls[i] = eauth.Call{Function: name, Args: function.FromJob(own)}
	}
	return calls
}

// readAsMinions gives the target and the arguments the types that they will have on arrival.
// Bytes become text, which may name more minions or override a keyword that an ACL has seen.
func (l *publishLoad) readAsMinions() error {
	packed, err := value.Pack([]any{l.Tgt, l.Arg}, value.Network)
	if err != nil {
		return err
	}
	arrived, err := value.Unpack(packed)
	if err != nil {
		return err
	}
	both := arrived.([]any)
	l.Tgt, l.Arg = both[0], both[1].([]any)
	return nil
}

// asMap is the request as received, with the arguments and the target as the master now has them.
func (l *publishLoad) asMap() *value.Map {
	load := withoutSecrets(l.received)
	load.Set("arg", l.Arg)
	load.Set("tgt", l.Tgt)
	load.Set("tgt_type", l.TgtType)
	return load
}
