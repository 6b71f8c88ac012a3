package agent

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/reports/x/record"
)

// saltsOwn matches the command of a process of Salt's: a tool, by itself or under an interpreter, a fork of one, or a
// child of Python's multiprocessing. Old releases put every job in a session of its own.
var saltsOwn = regexp.MustCompile(`^(\S+ (-\S+ )*)?(salt(-[a-z]+)?|saltgo|saltsim)( |$)|-c from multiprocessing`)

// awaitLeftovers gives the processes that a daemon still has after the grace, other than helpers that have detached.
func (d *daemon) awaitLeftovers() []record.Process {
	for start := time.Now(); ; {
		select {
		case <-d.Empty:
			return nil
		case <-time.After(lookInterval):
		}
		left := withoutHelpers(probe.Below(d.Root, probe.Usage).Processes)
		if len(left) == 0 || time.Since(start) > orphanGrace {
			return left
		}
	}
}

// withoutHelpers leaves out each process that has detached, as gpg-agent or a service does, and all below it.
func withoutHelpers(processes []record.Process) []record.Process {
	var helpers []int
	for _, p := range processes {
		if !saltsOwn.MatchString(p.Command) && hasDetached(p.PID) {
			helpers = append(append(helpers, p.PID), probe.Descendants(p.PID)...)
		}
	}
	return slices.DeleteFunc(processes, func(p record.Process) bool { return slices.Contains(helpers, p.PID) })
}

// hasDetached asks for a session other than the one in which daemons start, and for no pipe as output. A command that
// Salt was still waiting for may have such a session too, but has the pipe.
func hasDetached(pid int) bool {
	ours, _ := unix.Getsid(0)
	session, err := unix.Getsid(pid)
	output, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/1", pid)) // It may be closed, or hidden as gpg-agent's is.
	return err == nil && session != ours && !strings.HasPrefix(output, "pipe:")
}
