package master

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

// admitBulk decodes a large clear load, but only for someone who has credentials. Anyone else gets the refusal
// that a small load would.
func (m *Master) admitBulk(ctx context.Context, message *transport.Request, envelope *wire.Envelope) (refused *value.Map, err error) {
	load := envelope.Clear
	switch name := text(load, "cmd"); name {
	case "publish":
		if _, known := m.identify(ctx, load, mapping(load, "kwargs")); !known {
			return m.refusePublish(ctx, outline(load), "AuthenticationError", eauth.ErrRefused), nil
		}
	case "runner", "wheel":
		if _, known := m.identify(ctx, load, load); !known {
			return callRefusal(load, ""), nil
		}
	default:
		return nil, fmt.Errorf("the clear command %q passes the limit of %d KiB or %d values",
			clip(name), wire.MaxOpenBytes>>10, wire.MaxOpenValues)
	}
	message.Trust()
	return nil, envelope.DecodeBulk()
}
