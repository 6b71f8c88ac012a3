package agent

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	spaceInterval = 100 * time.Millisecond
	// A file system is full with less than this left, since it refuses writes before its last block has gone.
	fullBytes, fullFiles = 1 << 20, 16
	// Between two looks, a file that is written and removed can fill one with less than this left.
	tightBytes, tightFiles = 256 << 20, 10_000
	// With more than this left, one cannot get tight within the longer interval.
	ampleBytes, ampleFiles = 8 << 30, 200_000
	ampleInterval          = time.Second
)

// The ends of the messages for ENOSPC and EDQUOT, which Go starts with a small letter and C with a capital.
var noSpace, noQuota = []byte("o space left on device"), []byte("isk quota exceeded")

// Space names a host, and says whether the files outside its folder are its own too.
type Space struct {
	Host     string
	OwnFiles bool
}

// spaceState is what the agent has seen of the room for its files.
type spaceState struct {
	mu      sync.Mutex
	host    string
	folders []string
	tight   bool
	gap     *record.Gap
}

// WatchSpace reports a gap through Poll if the host runs out of space, after which nothing that Salt does there counts.
func (a *Agent) WatchSpace(request Space, _ *None) error {
	a.space.mu.Lock()
	a.space.host, a.space.folders = request.Host, []string{a.root}
	if request.OwnFiles {
		a.space.folders = append(a.space.folders, "/")
	}
	a.space.mu.Unlock()
	go func() {
		for a.ctx.Err() == nil {
			if slices.ContainsFunc(a.space.folders, func(folder string) bool { return hasLessThan(folder, ampleBytes, ampleFiles) }) {
				a.checkSpace()
				time.Sleep(spaceInterval)
			} else {
				time.Sleep(ampleInterval)
			}
		}
	}()
	return nil
}

// OutOfSpace takes a last look, at the logs too, and gives the gap if the host has ever run out.
func (a *Agent) OutOfSpace(_ None, gaps *[]record.Gap) error {
	files, _ := os.ReadDir(a.root) // With no logs there is still the look.
	var logs [][]byte
	for _, file := range files {
		var log string
		if node, isLog := strings.CutSuffix(file.Name(), ".log"); isLog && file.Type().IsRegular() && a.Log(node, &log) == nil {
			logs = append(logs, []byte(log))
		}
	}
	if gap := a.checkSpace(logs...); gap != nil {
		*gaps = append(*gaps, *gap)
	}
	return nil
}

// checkSpace looks at the file systems, and for a complaint in what programs have said. One counts only if space has
// been tight, since a write to /dev/full draws the same words.
func (a *Agent) checkSpace(said ...[]byte) *record.Gap {
	s := &a.space
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gap != nil || s.folders == nil {
		return s.gap
	}
	full := false
	for _, folder := range s.folders {
		full, s.tight = full || IsFull(folder), s.tight || hasLessThan(folder, tightBytes, tightFiles)
	}
	for _, text := range said {
		full = full || s.tight && bytes.Contains(text, noSpace) || bytes.Contains(text, noQuota)
	}
	if full {
		reason := "the site ran out of space: the temporary folder of this host, or the copy of its files, is full"
		s.gap = &record.Gap{Node: s.host, Reason: reason, OutOfSpace: true}
		a.report(record.Entry{Gap: s.gap})
	}
	return s.gap
}

// IsFull reports whether a folder's file system has no room left.
func IsFull(folder string) bool { return hasLessThan(folder, fullBytes, fullFiles) }

// hasLessThan takes a total of zero to mean no limit, as btrfs gives for files.
func hasLessThan(folder string, size, files uint64) bool {
	var left unix.Statfs_t
	return unix.Statfs(folder, &left) == nil &&
		(left.Blocks > 0 && left.Bavail*uint64(left.Frsize) < size || left.Files > 0 && left.Ffree < files)
}

// WatchSpace has the host watch the room for its files.
func (c *Client) WatchSpace(ctx context.Context, request Space) error {
	return do(ctx, c, "WatchSpace", request)
}

// OutOfSpace returns a gap if the host has run out.
func (c *Client) OutOfSpace(ctx context.Context) ([]record.Gap, error) {
	return call[[]record.Gap](ctx, c, "OutOfSpace", false)
}
