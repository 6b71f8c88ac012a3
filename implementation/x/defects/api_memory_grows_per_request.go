package defects

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/tools/api"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func apiMemoryGrowsPerRequest() Defect {
	return Defect{
		Name:     "api-memory-grows-per-request",
		Summary:  "salt-api builds a client for each job, and closing it leaves its sender waiting on a queue",
		Analogue: true,
		Parts: func() saltgo.Parts {
			return saltgo.Parts{API: api.Parts{NewClient: func(cfg *config.Master) api.Client {
				return clientPerJob{localclient.New(cfg)}
			}}}
		},
	}
}

// clientPerJob imitates Salt issue 68637. Each request gets a client, with its own copy of the options and a coroutine
// that sends what is queued. Closing the client closes its sockets, and nothing wakes the coroutine, which holds the rest.
type clientPerJob struct{ *localclient.Client }

func (c clientPerJob) Run(ctx context.Context, job localclient.Job) (returns []localclient.Return, err error) {
	cfg := *c.Config()
	cfg.Opts = cfg.Opts.Clone()
	client := localclient.New(&cfg)
	defer client.Close()

	queue, sent := make(chan localclient.Job), make(chan struct{})
	go func() {
		for job := range queue {
			returns, err = client.Run(ctx, job)
			sent <- struct{}{}
		}
	}()
	queue <- job
	<-sent
	return returns, err
}
