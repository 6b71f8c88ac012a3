package fleet

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// release is the Salt whose minion is imitated, such as 3006.
type release int

func releaseOf(config Config) release {
	major, _, _ := strings.Cut(config.Salt, ".")
	number, _ := strconv.Atoi(major)
	return release(cmp.Or(config.Profile.Salt, max(number, 3006)))
}

// findsFiles says whether the minion follows each _file_hash with a _file_find.
func (r release) findsFiles() bool { return r < 3008 }

// listsFilesForFolders says whether file.recurse picks its source as file.managed does.
func (r release) listsFilesForFolders() bool { return r < 3008 }

func (r release) registersResources() bool { return r >= 3008 }

// options are the defaults in which the release departs from 3006.
func (r release) options() *value.Map {
	if r >= 3008 {
		return value.NewMap("master_tries", int64(-1), "zmq_monitor", true)
	}
	return nil
}

// heedsMonitor says whether zmq_monitor tells the minion that it has lost its master, or only logs that.
func (r release) heedsMonitor() bool { return r >= 3008 }

func (r release) waitsOutFirstInterval() bool { return r < 3008 }

func (r release) usesAsyncio() bool { return r >= 3007 }

// extensionKinds are what a highstate syncs, each with a listing of the whole environment.
func (r release) extensionKinds() []string {
	kinds := strings.Fields(`clouds beacons modules states sdb grains renderers returners output utils
		log_handlers executors proxymodules engines thorium serializers matchers`)
	if r >= 3008 {
		kinds = append(kinds, "resources")
	}
	return kinds
}
