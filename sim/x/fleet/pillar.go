package fleet

import (
	"context"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// requestPillar is the only way in which a minion gets pillar, so that SawPillar misses none.
func (p *process) requestPillar(ctx context.Context, request protocol.PillarRequest) (*value.Map, error) {
	pillar, err := p.client.Pillar(ctx, request)
	if saw := p.fleet.config.SawPillar; err == nil && saw != nil {
		saw(pillar)
	}
	return pillar, err
}
