package abuse_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// largeFleet is 9,000, or as many as the open-file limit and the race detector allow.
func largeFleet() int {
	var limit syscall.Rlimit
	Expect(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)).To(Succeed())
	if raceDetector() {
		return min(1500, int(limit.Cur*9/20))
	}
	return min(9000, int(limit.Cur*9/20))
}

var _ = onBothTransports("A key rotation under a large fleet", func(kind string) {
	It("brings everyone back, and jobs to those that are back are answered meanwhile", func() {
		slow()
		s, size := deploy(kind, "log_level: info"), largeFleet()
		ctx, stop := context.WithCancel(s.ctx)
		var fleet sync.WaitGroup
		defer fleet.Wait()
		defer stop()
		var connected, back atomic.Int64
		firstBack := make(chan string, size)
		for i := range size {
			minion := s.minion(fmt.Sprint("many", i))
			Expect(minion.SignIn(ctx)).To(Succeed())
			answer := func(job *protocol.Job) {
				if s.deliver(ctx, minion, job.Result(true, 0)) == nil && job.Function() == "test.true" {
					back.Add(1)
					firstBack <- minion.ID()
				}
			}
			fleet.Go(func() {
				_ = minion.Subscribe(ctx, protocol.Subscriber{Connected: func() { connected.Add(1) }, Job: func(job *protocol.Job) { // ends with ctx
					if job.Matches(minion.ID(), nil, nil) {
						answer(job)
					}
				}})
			})
		}
		Eventually(connected.Load).Should(BeEquivalentTo(size))
		ping := func(target string) ([]localclient.Return, error) {
			return s.client.Run(ctx, localclient.Job{Target: target, Function: "test.ping", Timeout: time.Minute, GatherTimeout: time.Nanosecond})
		}
		Eventually(ping).WithArguments("many*").Should(And(HaveLen(size), HaveEach(HaveField("Silent", false))))

		// Nobody can read this job without signing in again.
		Expect(keystore.RequestRotation(s.Config.CacheDir, "")).To(Succeed())
		rotated := time.Now()
		must(s.client.Publish(ctx, localclient.Job{Target: "many*", Function: "test.true"}))
		var early string
		Eventually(firstBack).Should(Receive(&early))
		var meanwhile int
		var longest time.Duration
		for back.Load() < int64(size) {
			asked := time.Now()
			Expect(ping(early)).To(ConsistOf(HaveField("Value", true)))
			longest = max(longest, time.Since(asked))
			if back.Load() < int64(size) {
				meanwhile++
			}
		}
		AddReportEntry(fmt.Sprintf("%d minions were back in %.0f s; %d jobs were answered meanwhile, the slowest in %.1f s",
			size, time.Since(rotated).Seconds(), meanwhile, longest.Seconds()), ReportEntryVisibilityFailureOrVerbose)
		Expect(meanwhile).To(BeNumerically(">", 1))
		Expect(s.Log()).To(ContainSubstring("Rotated the AES key"))
		s.serves()
	})
})
