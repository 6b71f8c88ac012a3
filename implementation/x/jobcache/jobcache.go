// Package jobcache reads a master's job cache.
//
// Like everything under x, it may change in any release.
package jobcache

import "github.com/saltsim/saltsim/implementation/internal/store/jobcache"

// Return is a return in a master's job cache.
type Return = jobcache.Surveyed

// Survey reads the jobs folder of a master, ours or a real Salt's, and changes nothing in it. It visits every
// return until visit gives an error, and reports how many jobs and returns it could not read.
func Survey(jobsDir string, visit func(Return) error) (unreadable int, err error) {
	return jobcache.Survey(jobsDir, visit)
}
