package workpool_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/workpool"
)

func TestPool(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Work pool")
}

var _ = It("A pool runs each task once, though all wait for the last, and then has no goroutines", func() {
	const tasks = 2000
	var pool workpool.Pool
	var started sync.WaitGroup
	var ended atomic.Int64
	before := runtime.NumGoroutine()
	started.Add(tasks)
	for range tasks / 2 {
		task := func() {
			started.Done()
			started.Wait()
			ended.Add(1)
		}
		pool.Go(func() {
			pool.Go(task)
			task()
		})
	}
	Eventually(ended.Load).Should(BeEquivalentTo(tasks))
	Eventually(runtime.NumGoroutine).Should(BeNumerically("<", before+5))
})
