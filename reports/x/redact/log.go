package redact

import (
	"regexp"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/reports/x/record"
)

type logPatterns struct{ message, rendering *regexp.Regexp }

var logs = sync.OnceValue(func() logPatterns {
	return logPatterns{
		message:   regexp.MustCompile(`^time=|^[^\n]{0,80}\[(?:GARBAGE|TRACE|DEBUG|PROFILE|INFO|WARNING|ERROR|CRITICAL) *\]`),
		rendering: regexp.MustCompile(`Rendered data from file: \S*pillar\S*|Results of \w+ rendering:`),
	}
})

// Log is Text for a daemon's log. At debug level Salt prints each SLS as it renders it, with values that a later one
// overrides and that no compiled pillar has, so that text is left out.
func (r *Redactor) Log(log string) string {
	if r.index == nil || !strings.Contains(log, "ender") {
		return r.Text(log)
	}
	var kept strings.Builder
	inRendering := false
	for line := range strings.Lines(log) {
		if inRendering && !logs().message.MatchString(line) {
			continue
		}
		var at []int
		if strings.Contains(line, "ender") {
			at = logs().rendering.FindStringIndex(line)
		}
		if inRendering = at != nil; inRendering {
			line = line[:at[1]] + " " + record.WithheldMask + "]\n"
		}
		kept.WriteString(line)
	}
	return r.Text(kept.String())
}
