package confine

import (
	"runtime/debug"
	"slices"
)

// RaceSettings is what a saltsim with the race detector needs in its environment, and nothing for any other.
// Without it each process would sleep for a second as it ends, and carry on after a race.
func RaceSettings() []string {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return []string{"GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	}
	return []string{} // To package exec, nil would mean the caller's environment.
}
