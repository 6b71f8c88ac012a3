package minion

import (
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/hostinfo"
)

// quietPeriod is how long after its last job a minion gives memory back.
const quietPeriod = 10 * time.Second

// trimMemory gives back what an idle minion does not need: the heap's garbage, and the pages of the
// executable that were touched on the way here. Those stay in the page cache while there is room,
// and are mapped again on use.
func trimMemory() {
	var clean [][2]uint64
	if self, err := os.Executable(); err == nil {
		clean = cleanMappings(hostinfo.Text("/proc/self/smaps"), self)
	}
	debug.FreeOSMemory()
	for _, span := range clean {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(span[0]), uintptr(span[1]-span[0]), unix.MADV_DONTNEED)
	}
}

// cleanMappings finds the read-only mappings of a file that hold nothing but the file's own pages.
// One with relocations or a debugger's breakpoints has anonymous pages, which would be lost.
func cleanMappings(smaps, file string) (spans [][2]uint64) {
	var candidate [2]uint64
	for line := range strings.Lines(smaps) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		if from, to, isHeader := strings.Cut(fields[0], "-"); isHeader {
			candidate = [2]uint64{}
			if !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+file+"\n") {
				candidate[0], _ = strconv.ParseUint(from, 16, 64)
				candidate[1], _ = strconv.ParseUint(to, 16, 64)
			}
		} else if fields[0] == "Anonymous:" && fields[1] == "0" && candidate[0] < candidate[1] {
			spans = append(spans, candidate)
		}
	}
	return spans
}
