package defects

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/value"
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
			Commands: func(services master.Services, handlers map[string]master.Handler) {
				collector := &workerCollector{Services: services, sound: handlers["minion_pub"], recheckCache: recheckCache}
				handlers["minion_pub"] = master.Handler{Run: collector.publish}
				handlers["pub_ret"] = master.Handler{Run: collector.returns}
			},
		}}
	}
}

// workerCollector gathers returns before it answers the peer, on the worker that serves the peer's request.
type workerCollector struct {
	master.Services
	sound        master.Handler
	recheckCache bool
	collected    sync.Map // job id to returns by minion
}

func (c *workerCollector) publish(ctx context.Context, r *master.Request) (any, error) {
	asked := struct {
		Seconds float64 `salt:"tmo"`
	}{c.Config.Timeout.Seconds()}
	if err := value.Decode(r.Load, &asked); err != nil {
		return nil, err
	}
	events := c.Bus.Subscribe("salt/job/")
	defer events.Close()
	reply, err := c.sound.Run(ctx, r)
	var job struct {
		JID     string   `salt:"jid"`
		Minions []string `salt:"minions"`
	}
	if err := errors.Join(err, value.Decode(reply, &job)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(asked.Seconds*float64(time.Second)))
	defer cancel()
	returns := value.NewMap()
	for returns.Len() < len(job.Minions) {
		event, err := events.Next(ctx)
		if err != nil {
			break
		}
		if id, ok := strings.CutPrefix(event.Tag, "salt/job/"+job.JID+"/ret/"); ok {
			returns.Set(id, value.NewMap("ret", event.Data.At("return")))
		}
	}
	if c.recheckCache {
		cached, _ := c.Jobs.Returns(job.JID)
		for _, answer := range cached {
			returns.Set(answer.Minion, value.NewMap("ret", answer.Value))
		}
	}
	c.collected.Store(job.JID, returns)
	return reply, nil
}

func (c *workerCollector) returns(_ context.Context, r *master.Request) (any, error) {
	jid, _ := r.Load.At("jid").(string)
	collected, _ := c.collected.LoadOrStore(jid, value.NewMap())
	return collected, nil
}
