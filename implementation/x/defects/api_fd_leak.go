package defects

import (
	"context"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/tools/api"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func apiFDLeak() Defect {
	return Defect{
		Name:    "api-fd-leak",
		Summary: "under order_masters, salt-api subscribes to the events of each fire-and-forget job and never unsubscribes",
		Parts: func() saltgo.Parts {
			return saltgo.Parts{API: api.Parts{NewClient: func(cfg *config.Master) api.Client {
				return &subscribingClient{Client: localclient.New(cfg)}
			}}}
		},
	}
}

// subscribingClient is the API's client as in Salt issue 40245. Each request
// gets a client whose event connection closes with its last subscription. A
// master of masters subscribes at every publish, to learn of minions behind
// syndics; collecting the returns ends that subscription, and an asynchronous
// job collects none.
type subscribingClient struct {
	*localclient.Client

	mu            sync.Mutex
	subscriptions []*localclient.Collection
}

func (c *subscribingClient) Publish(ctx context.Context, job localclient.Job) (localclient.Publication, error) {
	if !c.Config().OrderMasters {
		return c.Client.Publish(ctx, job)
	}
	subscription, err := localclient.New(c.Config()).Start(ctx, job)
	if err != nil {
		return localclient.Publication{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscriptions = append(c.subscriptions, subscription)
	return subscription.Publication, nil
}
