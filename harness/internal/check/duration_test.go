package check_test

import (
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("duration", "2.0 times", "4.0 times the 2s of job f.f on web, and that should have been at most 3", func(sound bool) result.Check {
	s := checking("idle: 1s", "duration: {of: {job: f.f, minion: db}, against: {job: f.f, minion: web}, at-least: 1, at-most: 3}")
	return s.publish("1", "web", "db").pass(2, 0).answer("1", "web", "").pass(either(sound, 2, 6), 0).answer("1", "db", "").end("s").verdict("c")
})
