package check_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("overlap", "up to 1 of 2", "up to 2 of 2", func(sound bool) result.Check {
	s := checking("idle: 1s", "overlap: {of: [{job: f.*}], at-most: 1}").publish("1", "web")
	if sound {
		s.answer("1", "web", "").publish("2", "db")
	} else {
		s.publish("2", "db").answer("1", "web", "")
	}
	return s.answer("2", "db", "").end("s").verdict("c")
})

var _ = It("does not take a job that never returned for one that had ended", func() {
	s := checking("idle: 1s", "overlap: {of: [{job: f.*}], at-most: 1}").publish("1", "web", "db").answer("1", "web", "")
	Expect(s.end("s").verdict("c")).To(says(result.Inconclusive, "1 return of job f.* never came"))
})
