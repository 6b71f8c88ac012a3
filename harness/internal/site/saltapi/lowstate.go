package saltapi

import (
	"encoding/json"

	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/implementation/value"
)

// Lowstate is one command as salt-api takes it.
type Lowstate struct {
	Client string `json:"client"`
	// Target is text, a list of ids, or nil.
	Target     any               `json:"tgt,omitempty"`
	TargetType string            `json:"tgt_type,omitempty"`
	ExprForm   string            `json:"expr_form,omitempty"`
	Function   string            `json:"fun"`
	Args       []json.RawMessage `json:"arg,omitempty"`
	Keywords   *value.Map        `json:"kwarg,omitempty"`
	JID        string            `json:"jid,omitempty"`
	Timeout    int               `json:"timeout,omitempty"`
	FullReturn bool              `json:"full_return,omitempty"`
	Match      any               `json:"match,omitempty"`
}

// Body is that of a request for the command, in the words of a release.
func (low Lowstate) Body(of release.Release) ([]byte, error) {
	if of.TakesExprForm() {
		low.ExprForm, low.TargetType = low.TargetType, ""
	}
	return json.Marshal([]Lowstate{low})
}

// ResultIn reads the reply to one command. It is nil for anything else, such as an error page.
func ResultIn(reply []byte) json.RawMessage {
	var wrapped struct{ Return [1]json.RawMessage }
	if json.Unmarshal(reply, &wrapped) != nil {
		return nil
	}
	return wrapped.Return[0]
}
