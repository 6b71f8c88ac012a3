package fleet

import (
	"cmp"
	"strconv"
	"strings"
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

func (r release) registersResources() bool { return r >= 3008 }

// extensionKinds are the folders that a highstate syncs, each with a listing of the whole environment.
func (r release) extensionKinds() []string {
	kinds := strings.Fields(`_clouds _beacons _modules _states _sdb _grains _renderers _returners _output _utils
		_log_handlers _executors _proxy _engines _thorium _serializers _matchers`)
	if r >= 3008 {
		kinds = append(kinds, "_resources")
	}
	return kinds
}
