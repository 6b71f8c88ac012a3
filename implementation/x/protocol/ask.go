package protocol

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
)

// Ask sends anything to a master's request port, as it is and on a connection of its own, and returns the reply.
func Ask(ctx context.Context, kind, address string, envelope any) (any, error) {
	requester := transport.NewRequester(transport.Endpoint{Kind: transport.Kind(kind), Address: address}, 0)
	defer requester.Close()
	return requester.Request(ctx, envelope)
}
