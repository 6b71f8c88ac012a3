package defects

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func peerPublish() Defect {
	return Defect{
		Name:    "peer-publish",
		Summary: "a worker collects a peer's returns itself, so the returns dealt to that worker wait behind it",
		Parts:   collectOnWorker(false),
	}
}

func peerPublishCacheRecheck() Defect {
	return Defect{
		Name:    "peer-publish-cache-recheck",
		Summary: "peer-publish with a last look in the job cache, which the waiting returns have not reached either",
		Parts:   collectOnWorker(true),
	}
}

func collectOnWorker(recheckCache bool) func() saltgo.Parts {
	return func() saltgo.Parts {
		return saltgo.Parts{Master: master.Parts{
			Dispatcher: newWorkerPool,
			Peers: func(_ context.Context, services master.Services) master.PeerCollector {
				return &workerCollector{Services: services, recheckCache: recheckCache}
			},
		}}
	}
}

// workerCollector gathers returns before it answers the peer, on the worker that serves the peer's request.
type workerCollector struct {
	master.Services
	recheckCache bool
	collected    sync.Map // job id to []jobcache.Return
}

func (c *workerCollector) Publish(
	ctx context.Context, timeout time.Duration, publish func() (master.Publication, error),
) (master.Publication, error) {
	events := c.Bus.Subscribe("salt/job/")
	defer events.Close()
	job, err := publish()
	if err != nil {
		return job, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var returns []jobcache.Return
	for len(returns) < len(job.Minions) {
		event, err := events.Next(ctx)
		if err != nil {
			break
		}
		if id, ok := strings.CutPrefix(event.Tag, "salt/job/"+job.JID+"/ret/"); ok {
			returns = append(returns, jobcache.Return{Minion: id, Value: event.Data.At("return")})
		}
	}
	if c.recheckCache {
		cached, _ := c.Jobs.Returns(job.JID)
		returns = append(returns, cached...)
	}
	c.collected.Store(job.JID, returns)
	return job, nil
}

func (c *workerCollector) Returns(jid string) ([]jobcache.Return, error) {
	collected, _ := c.collected.Load(jid)
	returns, _ := collected.([]jobcache.Return)
	return returns, nil
}
