package agent

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	maxLogBytes    = 8 << 20
	logTailLines   = 20
	maxQuotedBytes = 200
)

// Log returns the end of what a node has printed.
func (a *Agent) Log(node string, text *string) error {
	file, err := os.Open(a.logPath(node))
	if err != nil {
		return err
	}
	defer file.Close()
	_, _ = file.Seek(-maxLogBytes, io.SeekEnd) // This fails on a shorter log, which is then read whole.
	data, err := io.ReadAll(io.LimitReader(file, maxLogBytes))
	*text = string(data)
	return err
}

// Tail returns the last lines of a log.
func Tail(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	tail := strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
	return tail[max(0, len(tail)-8<<10):]
}

func (a *Agent) logPath(node string) string { return filepath.Join(a.root, node+".log") }

func (a *Agent) createLog(node string) (*os.File, error) {
	return os.OpenFile(a.logPath(node), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

// Search asks for the lines of a node's log that match a regular expression.
type Search struct{ Node, Text string }

// Search reads the whole log, however long.
func (a *Agent) Search(search Search, found *record.LogMatches) error {
	pattern, err := regexp.Compile(search.Text)
	if err != nil {
		return err
	}
	file, err := os.Open(a.logPath(search.Node))
	if err != nil {
		return err
	}
	defer file.Close()
	return SearchLines(pattern, file, found)
}

// SearchLines adds the lines that match to those found.
func SearchLines(pattern *regexp.Regexp, text io.Reader, found *record.LogMatches) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxOutputBytes)
	for lines.Scan() {
		if match := pattern.Find(lines.Bytes()); match != nil {
			if found.Lines++; found.Lines == 1 {
				found.First = string(match[:min(len(match), maxQuotedBytes)])
			}
		}
	}
	return lines.Err()
}
