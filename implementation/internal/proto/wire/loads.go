package wire

import (
	"github.com/saltsim/saltsim/implementation/value"
)

// Job is the load of a publication.
type Job struct {
	// Fun is a function's name, or a list of names for a compound command.
	Fun any `salt:"fun"`
	// Arg holds the arguments, or one list of them for each function of a compound command.
	Arg []any `salt:"arg"`
	// Tgt is text, or a list for the list target type.
	Tgt     any    `salt:"tgt"`
	JID     string `salt:"jid"`
	Ret     string `salt:"ret"`
	TgtType string `salt:"tgt_type"`
	User    string `salt:"user,omitempty"`
	// ID is the minion that published the job as a peer.
	ID        string `salt:"id,omitempty"`
	Delimiter string `salt:"delimiter,omitempty"`
	MasterID  string `salt:"master_id,omitempty"`
	Metadata  any    `salt:"metadata,omitempty"`
	RetConfig any    `salt:"ret_config,omitempty"`
	RetKwargs any    `salt:"ret_kwargs,omitempty"`
	// Serial counts publications under one AES key. Minions drop any that does not exceed the last.
	Serial int64 `salt:"serial,omitempty"`
}

// Return is the load of _return. For a compound command Return, Retcode and
// Success are maps keyed by function.
type Return struct {
	JID      string `salt:"jid"`
	Fun      any    `salt:"fun"`
	FunArgs  []any  `salt:"fun_args"`
	Return   any    `salt:"return"`
	Retcode  any    `salt:"retcode"`
	Success  any    `salt:"success,omitempty"`
	User     string `salt:"user,omitempty"`
	Out      string `salt:"out,omitempty"`
	Metadata any    `salt:"metadata,omitempty"`
	MasterID string `salt:"master_id,omitempty"`
}

// PillarRequest is the load of _pillar. SaltEnv and PillarEnv are text or nil.
type PillarRequest struct {
	Grains          *value.Map `salt:"grains"`
	SaltEnv         any        `salt:"saltenv"`
	PillarEnv       any        `salt:"pillarenv"`
	Override        *value.Map `salt:"pillar_override"`
	ExtraMinionData *value.Map `salt:"extra_minion_data"`
	Ext             any        `salt:"ext,omitempty"`
	CleanCache      bool       `salt:"clean_cache,omitempty"`
}

// Load starts a request's load: cmd, then the entries of fields, which is a
// struct, a map or nil and is left unchanged.
func Load(cmd string, fields any) *value.Map {
	load := value.NewMap("cmd", cmd)
	m, ok := fields.(*value.Map)
	if !ok {
		m, _ = value.From(fields).(*value.Map)
	}
	if m != nil {
		for key, v := range m.All() {
			if key != "cmd" {
				load.Set(key, v)
			}
		}
	}
	return load
}

// TakeCredentials removes the nonce and tok of an opened request, which must reach no event or cache.
func TakeCredentials(load *value.Map) (nonce string, token []byte) {
	nonce, token = text(load, "nonce"), Bytes(load.At("tok"))
	load.Delete("nonce")
	load.Delete("tok")
	return nonce, token
}

// SignedBytes is what minion_sign_messages signs: the load in the modern
// profile, without its signature and credentials.
func SignedBytes(load *value.Map) ([]byte, error) {
	covered := value.NewMap()
	for key, v := range load.All() {
		if key != "sig" && key != "nonce" && key != "tok" {
			covered.Set(key, v)
		}
	}
	return value.Pack(covered, value.Modern)
}
