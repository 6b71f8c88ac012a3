package master

import (
	"log/slog"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/config"
)

// setOpenFileLimit applies max_open_files. Unless that is set, the limit stays
// at the hard limit, where Go puts it.
func setOpenFileLimit(cfg *config.Master, minions int) {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return
	}
	if wanted := uint64(cfg.MaxOpenFiles); cfg.Given.Has("max_open_files") && cfg.MaxOpenFiles > 0 {
		next := syscall.Rlimit{Cur: wanted, Max: max(wanted, limit.Max)}
		if syscall.Setrlimit(syscall.RLIMIT_NOFILE, &next) == nil {
			limit = next
		} else {
			slog.Warn("max_open_files is above the hard limit, which this user cannot raise",
				"max_open_files", wanted, "limit", limit.Max)
		}
	}
	// Each minion holds two connections, and more while it runs a job.
	if needed := uint64(3*minions + 64); limit.Cur < needed {
		slog.Warn("The open-file limit is too low for the accepted minions; raise max_open_files",
			"minions", minions, "limit", limit.Cur, "needed", needed)
	}
}
