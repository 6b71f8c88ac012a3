package timeline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/reports/internal/series"
)

const (
	mostLogs        = 12
	mostComplaints  = 12
	longestLogLine  = 400
	tracebackFrames = 16
)

type logPatterns struct{ complaint, grave, chatter, varying, stamp *regexp.Regexp }

var logs = sync.OnceValue(func() logPatterns {
	return logPatterns{
		complaint: regexp.MustCompile(`\[(WARNING|ERROR|CRITICAL) *\]|level=(WARN|ERROR)|^(Traceback|panic:|fatal error:|Fatal Python error)`),
		grave:     regexp.MustCompile(`\[(ERROR|CRITICAL) *\]|level=ERROR|^(Traceback|panic:|fatal error:|Fatal Python error)`),
		chatter:   regexp.MustCompile(`\[(INFO|DEBUG|TRACE|GARBAGE|PROFILE) *\]|level=(INFO|DEBUG)|received a SIGTERM\. Exiting`),
		varying:   regexp.MustCompile(`0x[0-9a-f]+|\d+`),
		stamp:     regexp.MustCompile(`^time=(\S+) `),
	}
})

// complaint is a warning or an error with its traceback, and how often one like it came.
type complaint struct {
	lines []string
	times int
	grave bool
}

// AddLog keeps the warnings, errors and tracebacks of a node's log, each kind once. Everything else is left out,
// because Salt's other levels print pillar and whole requests.
func (p *Play) AddLog(node, log string, clean func(string) string) {
	p.LogsRead++
	var all []*complaint
	seen := map[string]*complaint{}
	lines := strings.Split(log, "\n")
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		if !mayComplain(line) || !logs().complaint.MatchString(line) || logs().chatter.MatchString(line) {
			continue
		}
		// A fleet is still connected when saltsim stops its master, and says so.
		if stamp := logs().stamp.FindStringSubmatch(line); stamp != nil {
			if when, err := time.Parse(time.RFC3339Nano, stamp[1]); err == nil {
				at := when.Sub(p.Started).Seconds()
				if at >= p.stopping && !slices.Contains(p.daemons, node) {
					continue
				}
				line = "at " + series.Clock(max(0, at)) + ": " + line[len(stamp[0]):]
			}
		}
		traceback := tracebackAfter(lines[i], lines[i+1:])
		c := &complaint{lines: append([]string{line}, traceback...), grave: logs().grave.MatchString(lines[i])}
		shape := logs().varying.ReplaceAllString(lines[i]+lines[i+len(traceback)], "0")
		if i += len(traceback); seen[shape] == nil {
			seen[shape], all = c, append(all, c)
		}
		seen[shape].times++
	}
	if len(all) > 0 && len(p.Logs) < mostLogs {
		p.Logs = append(p.Logs, Excerpt{node, excerptOf(all, clean)})
	}
}

// mayComplain spares megabytes of log the regular expressions.
func mayComplain(line string) bool {
	return slices.ContainsFunc([]string{"WARN", "ERROR", "CRITICAL", "Traceback", "panic", "atal "}, func(word string) bool { return strings.Contains(line, word) })
}

// tracebackAfter returns the Python traceback or the Go stack that follows a line.
func tracebackAfter(line string, rest []string) []string {
	if strings.HasPrefix(line, "panic:") || strings.HasPrefix(line, "fatal error:") {
		return rest[:min(len(rest), tracebackFrames)]
	}
	n := 0
	if len(rest) > 0 && strings.HasPrefix(rest[0], "Traceback") {
		n++
	} else if !strings.HasPrefix(line, "Traceback") {
		return nil
	}
	for n < len(rest) && strings.HasPrefix(rest[n], " ") {
		n++
	}
	// The line after the frames names the exception, unless the log was cut there.
	if n < len(rest) && !logs().chatter.MatchString(rest[n]) {
		n++
	}
	return rest[:n]
}

// excerptOf keeps the order of the log. If there are too many kinds, errors crowd out warnings.
func excerptOf(all []*complaint, clean func(string) string) string {
	ranked := slices.Concat(
		slices.DeleteFunc(slices.Clone(all), func(c *complaint) bool { return !c.grave }),
		slices.DeleteFunc(slices.Clone(all), func(c *complaint) bool { return c.grave }))
	shown := ranked[:min(len(ranked), mostComplaints)]
	var text strings.Builder
	for _, c := range all {
		if !slices.Contains(shown, c) {
			continue
		}
		lines := c.lines
		if skipped := len(lines) - tracebackFrames - 2; skipped > 0 {
			lines = slices.Concat(lines[:2], []string{fmt.Sprintf("  ... %d lines", skipped)}, lines[2+skipped:])
		}
		// Cleaning comes first, since half a secret would not be recognized.
		for line := range strings.SplitSeq(clean(strings.Join(lines, "\n")), "\n") {
			if runes := []rune(line); len(runes) > longestLogLine {
				line = string(runes[:longestLogLine]) + " ..."
			}
			text.WriteString(line + "\n")
		}
		if c.times > 1 {
			fmt.Fprintf(&text, "  ... and %s more like it\n", series.Thousands(c.times-1))
		}
	}
	if more := len(all) - len(shown); more > 0 {
		fmt.Fprintf(&text, "... and %s other kinds of complaint\n", series.Thousands(more))
	}
	return text.String()
}
