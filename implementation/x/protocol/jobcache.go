package protocol

import "github.com/saltsim/saltsim/implementation/internal/store/jobcache"

// CachedReturn is a return in a master's job cache.
type CachedReturn = jobcache.Surveyed

// SurveyJobCache reads the jobs folder of a master, ours or a real Salt's, and changes nothing in it. It visits every
// return until visit gives an error, and reports how many jobs and returns it could not read.
func SurveyJobCache(jobsDir string, visit func(CachedReturn) error) (unreadable int, err error) {
	return jobcache.Survey(jobsDir, visit)
}
