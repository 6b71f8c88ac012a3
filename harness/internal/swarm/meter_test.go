package swarm_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/swarm"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/reports/x/record"
)

func TestSwarm(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "swarm")
}

var _ = It("A meter reports refused returns, but not those that the shard's own end cut short", func() {
	ctx, end := context.WithCancel(context.Background())
	meter := swarm.NewMeter(record.Swarm{}, 1, 1)
	request := meter.Observer(ctx).Request
	request("sim-1", "_return", time.Millisecond, nil)
	Expect(meter.Unacknowledged()).To(Succeed())
	request("sim-1", "_return", time.Millisecond, protocol.ErrDropped)
	end()
	request("sim-1", "_return", time.Millisecond, context.Canceled)
	Expect(meter.Unacknowledged()).To(MatchError("the master never acknowledged 1 of 2 returns: the master dropped it"))
})
