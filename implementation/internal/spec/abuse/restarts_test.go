package abuse_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/x/protocol"
)

var _ = onBothTransports("Twenty kill -9 restarts under load", func(kind string) {
	It("lose no acknowledged return, and the fleet comes back unaided", func() {
		slow()
		s := deploy(kind, "")
		busy, stop := context.WithCancel(s.ctx)
		var load sync.WaitGroup
		defer load.Wait()
		defer stop()
		for i := range 16 {
			minion := s.minion(fmt.Sprint("busy", i))
			// All write to the same jobs, and some returns are large, so that a kill meets shared and unfinished writes.
			load.Go(func() {
				for n := 0; busy.Err() == nil; n++ {
					text := fmt.Sprint(minion.ID(), n, strings.Repeat("x", 1<<(4+(n+i)%15)))
					_ = s.deliver(busy, minion, protocol.Return{JID: fmt.Sprint("job", n), Return: text}) // fails while the master is down
				}
			})
		}
		for restart := range 20 {
			Eventually(s.acknowledgements).WithPolling(time.Millisecond).Should(BeNumerically(">", s.acknowledgements()+100+7*restart))
			s.Stop(syscall.SIGKILL)
			s.Start()
		}
		s.awaitFleet()
		stop()
		s.serves()
		AddReportEntry("acknowledged returns", s.acknowledgements(), ReportEntryVisibilityFailureOrVerbose)
	})
})
