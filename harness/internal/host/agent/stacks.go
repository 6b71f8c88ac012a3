package agent

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/probe"
)

// StacksVariable names the file to which saltsim, running as a daemon, writes its goroutine stacks.
const StacksVariable = "SALTSIM_STACKS"

// OfferStacks has this process write its stacks on SIGUSR1. SIGQUIT would end it, and hide whether it revives.
func OfferStacks() {
	path := os.Getenv(StacksVariable)
	// Children do not inherit the offer. The empty file tells the agent that the signal is safe to send.
	if path == "" || os.Unsetenv(StacksVariable) != nil {
		return
	}
	requests := make(chan os.Signal, 1)
	signal.Notify(requests, syscall.SIGUSR1)
	_ = os.WriteFile(path, nil, 0o600)
	go func() {
		for range requests {
			var stacks bytes.Buffer
			if pprof.Lookup("goroutine").WriteTo(&stacks, 1) == nil && os.WriteFile(path+".new", stacks.Bytes(), 0o600) == nil {
				_ = os.Rename(path+".new", path)
			}
		}
	}()
}

// Stacks says where a daemon waits: by thread, and by goroutine if the daemon offers that.
func (a *Agent) Stacks(node string, text *string) error {
	d, err := a.daemon(node)
	if err != nil || !d.Running() {
		return err
	}
	*text = probe.Waits(d.Root)
	if profile := a.goroutineProfile(node, d); profile != "" {
		*text += tidyStacks(profile)
	}
	return nil
}

// Goroutines counts those of a daemon that offers its stacks, and gives 0 for any other.
func (a *Agent) Goroutines(node string, total *int) error {
	d, err := a.daemon(node)
	if err == nil && d.Running() {
		_, _ = fmt.Sscanf(a.goroutineProfile(node, d), "goroutine profile: total %d", total)
	}
	return err
}

func (a *Agent) goroutineProfile(node string, d *daemon) string {
	if os.Truncate(a.stacksPath(node), 0) != nil {
		return ""
	}
	d.Signal(syscall.SIGUSR1)
	for range mostLooks {
		if profile, _ := os.ReadFile(a.stacksPath(node)); len(profile) > 0 {
			return string(profile)
		}
		time.Sleep(lookInterval)
	}
	return ""
}

func (a *Agent) stacksPath(node string) string { return filepath.Join(a.root, node+".stacks") }

// tidyStacks shortens a goroutine profile to functions and lines. Goroutines that wait for a lock, a channel or a
// write come before those that only wait for input, which every healthy daemon has by the thousand.
func tidyStacks(profile string) string {
	_, profile, _ = strings.Cut(profile, "\n")
	var groups []string
	for group := range strings.SplitSeq(strings.TrimSpace(profile), "\n\n") {
		count, _, _ := strings.Cut(group, " ")
		var frames strings.Builder
		for line := range strings.Lines(group) {
			// A frame is: #, address, function+offset, path:line.
			if fields := strings.Fields(line); len(fields) == 4 && fields[0] == "#" {
				function, _, _ := strings.Cut(filepath.Base(fields[2]), "+0x")
				fmt.Fprintf(&frames, "  %s  %s\n", function, filepath.Base(fields[3]))
			}
		}
		groups = append(groups, "goroutines: "+count+"\n"+frames.String())
	}
	slices.SortStableFunc(groups, func(a, b string) int { return cmp.Compare(idleness(a), idleness(b)) })
	return strings.Join(groups, "")
}

var (
	// routine matches what a healthy daemon also waits in.
	routine = regexp.MustCompile(`\)\.(Read|Accept)  |signal|pprof\.|runtime\.main`)
	blocked = regexp.MustCompile(`\)\.Write  |Mutex`)
)

// deepStack is more frames than a goroutine has that only waits for work.
const deepStack = 7

func idleness(stack string) int {
	switch {
	case routine.MatchString(stack):
		return 2
	case blocked.MatchString(stack), strings.Count(stack, "\n") > deepStack:
		return 0
	}
	return 1
}
