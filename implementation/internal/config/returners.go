package config

// LocalCache is the name of the job cache under cachedir, which saltgo keeps whatever else stores jobs.
const LocalCache = "local_cache"

// JobStorage holds the options that send jobs, returns and events to returners.
type JobStorage struct {
	MasterJobCache string   `salt:"master_job_cache,orFalse"`
	ExtJobCache    string   `salt:"ext_job_cache,orFalse"`
	EventReturn    []string `salt:"event_return"`
	EventWhitelist []string `salt:"event_return_whitelist"`
	EventBlacklist []string `salt:"event_return_blacklist"`
	ArchiveJobs    bool     `salt:"archive_jobs"`
	ReturnerDirs   []string `salt:"returner_dirs"`
	// ReturnerQueueMiB bounds each queue of what a returner has yet to take.
	ReturnerQueueMiB int `salt:"returner_queue_size"`
}

// ReturnsCache names the returner to which the master itself sends returns, or is empty.
// Under ext_job_cache that is left to the minions.
func (s JobStorage) ReturnsCache() string {
	if s.ExtJobCache != "" || s.MasterJobCache == LocalCache {
		return ""
	}
	return s.MasterJobCache
}
