package fleet

import (
	"context"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// requestPillar is the only way in which a minion gets pillar, so that SawPillar misses none.
func (p *process) requestPillar(ctx context.Context, request protocol.PillarRequest) (*value.Map, error) {
	if request.SaltEnv == nil {
		request.SaltEnv = p.fleet.options.SaltEnv
	}
	if request.PillarEnv == nil {
		request.PillarEnv = p.fleet.options.PillarEnv
	}
	channel := p.link.Open()
	defer channel.Close()
	pillar, err := channel.Pillar(ctx, request, p.requestPatience())
	if saw := p.fleet.config.SawPillar; err == nil && saw != nil {
		saw(pillar)
	}
	return pillar, err
}

func (p *process) fetchPillar(ctx context.Context, cleanCache bool) error {
	pillar, err := p.requestPillar(ctx, protocol.PillarRequest{Grains: p.grains(), CleanCache: cleanCache})
	if err != nil {
		return err
	}
	return p.keepPillar(pillar)
}

// refreshPillar also takes up the new pillar's schedule and beacons.
func (p *process) refreshPillar(ctx context.Context, cleanCache bool) error {
	if err := p.fetchPillar(ctx, cleanCache); err != nil {
		return err
	}
	p.registerResources(ctx)
	p.planChores()
	return nil
}
